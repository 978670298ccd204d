name: l2
_target_: qoe_cli.regularizers.l2.L2
strength: auto  # or a number
