"""What can be chosen: the keys of a config, and the components that they name."""
