"""The booth runtime. It shows a task's screens, takes timed responses and saves rows, and it knows no task."""
