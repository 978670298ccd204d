name: choice
_target_: qoe_cli.losses.choice.Choice
scale: auto  # or a factor on the transformed distances
tail: auto  # or 0 for plain distances, or 1 / alpha for the tails of t-STE
lapse: auto  # or the share of answers that are guesses
