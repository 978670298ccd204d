# @package _global_
# LORE, dim=auto and the paper's baselines, each with room for 15 dimensions.
dim: 15
dim_max: 15
repeats: 5
sweep:
  methods:
    - loss=logistic regularizer=lore
    - dim=auto
    - loss=soe,tste,ckl,gnmds1
