# @package _global_
# The protocol of Hou et al., IJCAI 2022: Adam, no regularizer, and splits by row.
defaults:
  - override /optimizer: adam
  - override /regularizer: none

split:
  by: row
repeats: 5
