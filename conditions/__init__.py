"""What to present: settings, condition tables, participant text and the seeded code that makes trials.

Internal to Numbooth, except for what docs/reference/task-code.md lets a task import.
"""
