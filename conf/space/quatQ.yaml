name: quatQ
_target_: qoe_cli.spaces.quaternion.QuatQ
distance: chordal  # chordal, printed, released or flat
