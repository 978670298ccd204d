# @package _global_
# Anand et al.: a synthetic sweep of the noise.
defaults:
  - shared/planted
  - shared/lore_methods
  - _self_

experiment_name: lore_noise
sweep:
  data:
    - dataset.noise=0,0.25,0.5,1,2
