# @package _global_
# Hou et al., Figure 6, under the paper's protocol.
defaults:
  - shared/protocol
  - override /dataset: food
  - _self_

experiment_name: figure6_protocol
# An epoch is one batch here, and the usual patience stops some fits before they have left chance.
optimizer: {batch_size: 1024, learning_rate: 0.05, epochs: 80, patience: 30}
dataset: {sample: 1000}
dim: 4
sweep:
  ratios: ["space=euclidean,hyperbolic,quatQ,quatR split.ratio=0.2,0.3,0.4,0.5,0.6,0.7,0.8"]
