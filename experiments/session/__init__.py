"""One run, from the request to its saved files."""
