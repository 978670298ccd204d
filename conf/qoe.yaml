# docs/configuration.md explains every key.
defaults:
  - _self_
  - dataset: synthetic
  - space: euclidean
  - loss: tste
  - regularizer: l2
  - optimizer: auto
  - participants: pooled
  - embedding: free
  - experiment: null

dim: 8
dim_max: auto
bias: none
item_effects: none
split:
  ratio: 0.3
  validation: 0.1
  by: trial
  final_fit: training
seed: 0
repeats: 1
restarts: 1
bootstrap: 0
resample: split
split_halves: 0
fixed_run: null
device: auto
out: results
resume: false

# Set by an experiment: its name, and its sweep. Each entry of `sweep` lists alternatives, written as they
# would be typed, and every combination of them is run.
experiment_name: null
sweep: {}
