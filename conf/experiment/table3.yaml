# @package _global_
# Hou et al., Table 3, with qoe's defaults on all the data.
defaults:
  - shared/six_losses
  - override /dataset: food
  - _self_

experiment_name: table3
sweep:
  spaces: ["space=euclidean,hyperbolic,quatQ,quatR dim=4,8,16"]
