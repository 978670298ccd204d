name: ckl
_target_: qoe_cli.losses.ckl.Ckl
mu: 0.1
