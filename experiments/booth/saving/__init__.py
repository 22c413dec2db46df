"""Writing a run's files while it goes on, without making a frame late."""
