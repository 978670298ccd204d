# @package _global_
# Anand et al.: a synthetic sweep of the true rank.
defaults:
  - shared/planted
  - shared/lore_methods
  - _self_

experiment_name: lore_rank
sweep:
  data:
    - dataset.true_rank=1,2,3,5,8,10
