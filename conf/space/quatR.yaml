name: quatR
_target_: qoe_cli.spaces.quaternion.QuatR
distance: chordal  # chordal, printed, released or flat
