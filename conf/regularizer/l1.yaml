name: l1
_target_: qoe_cli.regularizers.l1.L1
strength: auto  # or a number
l2: 3.0  # the strength of the L2 penalty beside it
