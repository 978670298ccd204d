"""A finished run: its metrics, its stored form, and what can be asked of it. Nothing here imports JAX."""
