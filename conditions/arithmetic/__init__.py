"""Arithmetic verification."""
