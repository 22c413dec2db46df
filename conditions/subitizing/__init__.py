"""Eucalculia, subitizing mode."""
