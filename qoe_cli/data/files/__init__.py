"""Reading judgment files: container to grid, grid to roles, roles to comparisons."""
