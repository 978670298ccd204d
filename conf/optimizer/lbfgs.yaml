name: lbfgs
_target_: qoe_cli.fitting.optimizers.LbfgsOptions
max_steps: 500
patience: 20  # steps without a better validation score
refit: true
