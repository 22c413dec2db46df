"""Arithmetic production: what is presented."""
