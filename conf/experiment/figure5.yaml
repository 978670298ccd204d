# @package _global_
# Hou et al., Figure 5: maps of Bird.
defaults:
  - override /dataset: bird
  - _self_

experiment_name: figure5
dim: 4
sweep:
  spaces: ["space=quatQ,quatR loss=gnmds1"]
