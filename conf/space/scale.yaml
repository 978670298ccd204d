name: scale
_target_: qoe_cli.spaces.scale.Scale
