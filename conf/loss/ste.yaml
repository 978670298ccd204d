name: ste
_target_: qoe_cli.losses.ste.Ste
