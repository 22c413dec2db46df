"""The files that `pack` puts on the stick."""
