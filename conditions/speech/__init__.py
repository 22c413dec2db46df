"""Spoken digits and letters: a folder of sound files for each language, and `sounds`, which loads them."""
