"""Digit span."""
