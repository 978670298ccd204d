name: hyperbolic
_target_: qoe_cli.spaces.hyperbolic.Hyperbolic
