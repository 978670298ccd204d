name: lore
_target_: qoe_cli.regularizers.schatten.Schatten
strength: 0.01  # or auto
p: 0.5
solver: accelerated  # or plain, the paper's steps
