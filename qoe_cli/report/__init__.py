"""Words, tables, plots and the page. They read stored results, and never train or import JAX."""
