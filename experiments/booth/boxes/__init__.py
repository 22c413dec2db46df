"""Serial response boxes. None has been tried on hardware; docs/reference/booth-file.md gives the sources."""
