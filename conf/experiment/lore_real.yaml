# @package _global_
# Anand et al.: the table of real data.
defaults:
  - shared/lore_methods
  - _self_

experiment_name: lore_real
sweep:
  data:
    - dataset=food split.by=triplet
    - dataset=materials split.by=given
    - dataset=cars
