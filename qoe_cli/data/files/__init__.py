"""Every file is read in four stages: formats, shape, names and roles. `reader` leads judgments through them."""
