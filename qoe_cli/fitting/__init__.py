"""Minimising an objective, for many fits at once. Nothing here chooses a model: that is the job of `selection`."""
