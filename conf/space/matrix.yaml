name: matrix
_target_: qoe_cli.spaces.matrix.Matrix
distance: flat  # flat or released
