# @package _global_
# Anand et al.: simulated perception. It needs the semantic extra.
defaults:
  - shared/lore_methods
  - override /dataset: semantic
  - _self_

experiment_name: lore_semantic
sweep:
  data: ["dataset.true_rank=1,2,3,4,5,6,7,8,9,10"]
