"""Task switching."""
