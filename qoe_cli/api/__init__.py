"""The Python API. Its public names are imported from `qoe_cli` itself."""
