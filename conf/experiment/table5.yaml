# @package _global_
# Hou et al., Table 5, with qoe's defaults.
defaults:
  - shared/six_losses
  - override /dataset: music
  - _self_

experiment_name: table5
sweep:
  spaces:
    - space=matrix space.distance=flat,released
    - space=quatQ,quatR
