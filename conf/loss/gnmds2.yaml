name: gnmds2
_target_: qoe_cli.losses.gnmds.Gnmds
margin: 1.0
power: 2
