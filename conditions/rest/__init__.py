"""Rest with the eyes open and closed."""
