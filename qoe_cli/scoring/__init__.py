"""How well a map predicts, and how certain that is. It needs no JAX."""
