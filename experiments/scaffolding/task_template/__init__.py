"""The files that `numbooth new-task` copies."""
