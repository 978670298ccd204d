# @package _global_
# Hou et al., Table 4, under the paper's protocol. It gives no settings for Bird, so these are Table 1's.
defaults:
  - shared/protocol
  - shared/five_losses
  - override /dataset: bird
  - _self_

experiment_name: table4_protocol
optimizer: {batch_size: 512, learning_rate: 0.1, epochs: 200}
sweep:
  spaces:
    - space=euclidean,hyperbolic dim=4,8,16
    - space=quatQ,quatR space.distance=chordal,printed,released,flat dim=4,8,16
