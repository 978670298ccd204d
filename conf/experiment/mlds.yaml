# @package _global_
# Maximum likelihood difference scaling (Maloney and Yang, Journal of Vision 2003).
defaults:
  - override /space: scale
  - override /loss: probit

experiment_name: mlds
regularizer:
  strength: 0.001  # It only keeps the scale finite where no answer contradicts it.
bias: auto
bootstrap: 200
resample: participants
split_halves: 6
