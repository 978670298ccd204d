name: sphere
_target_: qoe_cli.spaces.sphere.Sphere
radius: auto  # or a number
