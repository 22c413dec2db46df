"""What to present: settings, condition tables, participant text and the seeded code that makes trials.

Internal to Numbooth. The public Python API is the `analysis` package.
"""
