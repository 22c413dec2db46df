"""Model participants, one per task. Their data are for rehearsal and testing, not a theory of anyone."""
