# @package _global_
# Anand et al.: a synthetic sweep of 1% to 40% of all questions asked.
defaults:
  - shared/planted
  - shared/lore_methods
  - _self_

experiment_name: lore_share
sweep:
  data:
    - dataset.n_trials=588,1176,2940,5880,23520
