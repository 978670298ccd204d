name: pooled
_target_: qoe_cli.participants.base.Participants
