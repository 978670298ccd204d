"""Regularizers: penalties on the flat coordinates Z."""
