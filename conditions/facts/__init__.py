"""Arithmetic facts, which verification and production share."""
