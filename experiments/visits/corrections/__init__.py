"""Corrections to a study's data folder: renaming, withdrawing and excluding. See docs/guides/correct-mistakes.md."""
