# @package _global_
# For a study of your own: a map whose distances are in proportion, with its geometry, its dimension and its error bars.
defaults:
  - override /space: auto
  - override /loss: choice
  - override /participants: auto

experiment_name: study
loss:
  tail: 0.0
  power: auto
bias: auto
item_effects: auto
dim: auto
bootstrap: 200
resample: participants
split_halves: 6
