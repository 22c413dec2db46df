"""Block span."""
