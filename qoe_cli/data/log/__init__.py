"""The SQLite log in which `qoe serve` keeps a study's answers.

This is a stored format. docs/collecting.md describes it, and tests/stored has one of each version.
"""
