name: lbfgs
_target_: qoe_cli.fitting.solvers.lbfgs.Lbfgs
max_steps: 500
patience: 20  # steps without a better validation score
refit: true
