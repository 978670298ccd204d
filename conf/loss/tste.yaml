name: tste
_target_: qoe_cli.losses.tste.Tste
alpha: auto  # max(dim - 1, 1)
