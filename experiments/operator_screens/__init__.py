"""What the operator sees: the start screen with its dialogs, the live view and the booth check.

A folder called `operator` would hide Python's own module from a task script that is run by itself.
"""
