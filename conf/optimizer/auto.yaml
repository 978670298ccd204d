name: auto
_target_: qoe_cli.fitting.solvers.auto.Automatic
refit: true  # fit again on training and validation data together
