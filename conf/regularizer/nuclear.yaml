name: nuclear
_target_: qoe_cli.regularizers.schatten.Schatten
strength: auto  # or a number
p: 1.0
solver: accelerated  # or plain, the paper's steps
