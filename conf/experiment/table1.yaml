# @package _global_
# Hou et al., Table 1, with qoe's defaults on all the data.
defaults:
  - shared/six_losses
  - override /dataset: synthetic
  - _self_

experiment_name: table1
sweep:
  spaces: ["space=euclidean,hyperbolic,quatQ,quatR dim=4,8,16"]
