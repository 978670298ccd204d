# @package _global_
# Anand et al.: Food's axes, from all the judgments.
defaults:
  - override /dataset: food
  - _self_

experiment_name: lore_axes
dim: 15
dim_max: 15
split:
  ratio: 0
sweep:
  methods:
    - loss=logistic regularizer=lore
    - dim=auto
