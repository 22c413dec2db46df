"""Corrections to a study's data folder: renaming, withdrawing and excluding. See docs/corrections.md."""
