# @package _global_
# Hou et al., Table 1, under the paper's protocol.
defaults:
  - shared/protocol
  - shared/five_losses
  - override /dataset: synthetic
  - _self_

experiment_name: table1_protocol
optimizer: {batch_size: 512, learning_rate: 0.1, epochs: 200}
sweep:
  spaces:
    - space=euclidean,hyperbolic dim=4,8,16
    - space=quatQ,quatR space.distance=chordal,printed,released,flat dim=4,8,16
