name: weights
_target_: qoe_cli.participants.weights.Weights
spread: auto  # or the standard deviation of people's log weights
