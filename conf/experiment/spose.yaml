# @package _global_
# Sparse non-negative axes (Hebart et al., Nature Human Behaviour 2020).
defaults:
  - override /space: sparse
  - override /loss: choice
  - override /regularizer: l1

experiment_name: spose
loss: {scale: 1.0, tail: 0.0, lapse: 0.0}
dim: 90
