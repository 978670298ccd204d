"""Spaces: maps from free coordinates Z to points, with a squared distance."""
