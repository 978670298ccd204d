name: euclidean
_target_: qoe_cli.spaces.euclidean.Euclidean
