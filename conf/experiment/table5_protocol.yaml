# @package _global_
# Hou et al., Table 5, under the paper's protocol.
defaults:
  - shared/protocol
  - shared/five_losses
  - override /dataset: music
  - _self_

experiment_name: table5_protocol
optimizer: {batch_size: 1024, learning_rate: 0.5, epochs: 100}
sweep:
  spaces:
    - space=matrix space.distance=flat,released
    - space=quatQ,quatR space.distance=chordal,printed,released,flat
