"""Writing results: their tables, the data dictionary, and the sidecars of event tables."""
