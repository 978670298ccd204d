# @package _global_
# Hou et al., Table 2, under the paper's protocol.
defaults:
  - shared/protocol
  - shared/five_losses
  - override /dataset: music
  - _self_

experiment_name: table2_protocol
optimizer: {batch_size: 1024, learning_rate: 0.5, epochs: 100}
sweep:
  spaces:
    - space=euclidean,hyperbolic dim=4,8,16
    - space=quatQ,quatR space.distance=chordal,printed,released,flat dim=4,8,16
