"""Eucalculia, relational mode."""
