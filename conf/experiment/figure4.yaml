# @package _global_
# Hou et al., Figure 4: a map of Food.
defaults:
  - override /dataset: food
  - _self_

experiment_name: figure4
dim: 16
sweep:
  spaces: ["space=quatR"]
