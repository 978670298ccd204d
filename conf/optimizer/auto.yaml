name: auto
_target_: qoe_cli.fitting.optimizers.AutoOptions
refit: true  # fit again on training and validation data together
