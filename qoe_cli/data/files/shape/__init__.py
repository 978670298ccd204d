"""From a grid to a table under its header, with one row per trial or item, or to matrices."""
