"""Which texts are one item, and what the list of items says of it."""
