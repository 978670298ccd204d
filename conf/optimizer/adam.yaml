name: adam
_target_: qoe_cli.fitting.solvers.adam.Adam
batch_size: 1024
learning_rate: 0.05
epochs: 200
patience: 10  # epochs without a better validation score
refit: true
