name: choice
_target_: qoe_cli.losses.choice.Choice
scale: auto  # or a factor on the transformed distances
tail: auto  # or 0 for plain distances, or 1 / alpha for the tails of t-STE
lapse: auto  # or the share of answers that are guesses
power: 1.0  # of the noise law: 1 is noise on distances, 0 is noise on their ratios, and auto fits it
