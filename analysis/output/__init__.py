"""Writing result files, their dictionary, and the progress bar."""
