# @package _global_
# Anand et al.: the sweep of lambda.
defaults:
  - shared/planted
  - _self_

experiment_name: lore_lambda
dim: 15
dim_max: 15
repeats: 5
sweep:
  data: ["dataset.true_rank=2,5,8"]
  methods:
    - loss=logistic regularizer=lore regularizer.strength=0.0001,0.001,0.003,0.01,0.03,0.1,0.3
    - dim=auto
