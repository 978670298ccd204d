"""What several parts need and none owns: paths, safe writing and random streams."""
