"""A study: its folder and file, allocation to arms, conditions files, and the code of a lab's own tasks."""
