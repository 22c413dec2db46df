"""Spoken answers: finding where the voice begins in a recording."""
