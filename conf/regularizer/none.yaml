name: none
_target_: qoe_cli.regularizers.l2.L2
