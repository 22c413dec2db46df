"""Putting a run's events on an EEG recording's clock."""
