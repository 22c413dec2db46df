"""Making a new study folder, or a new task, from the templates."""
