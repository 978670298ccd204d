"""Judgments: their one form, their sources, their splits and their checks. Nothing here imports JAX."""
