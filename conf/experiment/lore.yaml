# @package _global_
# The method of Anand et al., ICLR 2026.
defaults:
  - override /loss: logistic
  - override /regularizer: lore

experiment_name: lore
dim: 16
