"""From bytes to grids: cells of text, or the matrices that a file of arrays holds."""
