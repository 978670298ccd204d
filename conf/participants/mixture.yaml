name: mixture
_target_: qoe_cli.participants.mixture.Mixture
spread: auto  # or the standard deviation of people's log odds of guessing
