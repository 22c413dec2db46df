"""What each task's result screen says."""
