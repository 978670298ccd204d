name: auto
_target_: qoe_cli.participants.auto.Supported
