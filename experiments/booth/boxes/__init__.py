"""Serial response boxes. None has been tried on hardware; docs/response-boxes.md gives the sources."""
