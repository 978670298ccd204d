"""How fits use the machine: compilation, devices and threads."""
