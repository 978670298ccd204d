"""What to ask: a balanced first round, the most informative later ones, and how many answers a study needs."""
