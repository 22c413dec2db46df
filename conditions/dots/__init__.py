"""Dot comparison."""
