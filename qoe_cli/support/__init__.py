"""What several parts need and none owns: paths, safe writing, memory and random streams."""
