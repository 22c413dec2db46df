"""Exporting runs as a BIDS dataset."""
