# @package _global_
# Hou et al., Table 4, with qoe's defaults on all the data.
defaults:
  - shared/six_losses
  - override /dataset: bird
  - _self_

experiment_name: table4
sweep:
  spaces: ["space=euclidean,hyperbolic,quatQ,quatR dim=4,8,16"]
