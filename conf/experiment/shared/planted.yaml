# @package _global_
# Where LORE's synthetic sweeps start from: a tenth of the 58,800 questions on 50 items.
dataset:
  n_items: 50
  true_rank: 5
  n_trials: 5880
  noise: 0.1
