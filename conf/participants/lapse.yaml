name: lapse
_target_: qoe_cli.participants.lapse.Lapse
spread: auto  # or the standard deviation of people's log odds of guessing
