"""Operation span."""
