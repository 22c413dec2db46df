"""Presenting the steps that are not tasks. Each is a script over the same booth, and is saved as a run."""
