# @package _global_
# Hou et al., Table 3, under the paper's protocol.
defaults:
  - shared/protocol
  - shared/five_losses
  - override /dataset: food
  - _self_

experiment_name: table3_protocol
# An epoch is one batch here, and the usual patience stops some fits before they have left chance.
optimizer: {batch_size: 1024, learning_rate: 0.05, epochs: 80, patience: 30}
dataset: {sample: 1000}
sweep:
  spaces:
    - space=euclidean,hyperbolic dim=4,8,16
    - space=quatQ,quatR space.distance=chordal,printed,released,flat dim=4,8,16
