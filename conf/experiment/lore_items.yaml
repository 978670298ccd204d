# @package _global_
# Anand et al.: a synthetic sweep of the number of items, with a tenth of all questions asked.
defaults:
  - shared/planted
  - shared/lore_methods
  - _self_

experiment_name: lore_items
sweep:
  data:
    - dataset.n_items=25 dataset.n_trials=690
    - dataset.n_items=50 dataset.n_trials=5880
    - dataset.n_items=75 dataset.n_trials=20257
    - dataset.n_items=100 dataset.n_trials=48510
