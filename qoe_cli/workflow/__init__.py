"""What the commands and the Python API do, from checked settings to a stored result. Both only call these."""
