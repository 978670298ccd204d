"""The ways in which the models of a search differ. Each file has one or two moves."""
