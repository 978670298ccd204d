# @package _global_
# Hou et al., Figure 6, with qoe's defaults on all the data.
defaults:
  - override /dataset: food
  - _self_

experiment_name: figure6
dim: 4
repeats: 5
sweep:
  ratios: ["space=euclidean,hyperbolic,quatQ,quatR split.ratio=0.2,0.3,0.4,0.5,0.6,0.7,0.8"]
