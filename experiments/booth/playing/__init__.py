"""What happens beneath the verbs of `Booth`: pauses, answers, streams and the log of events."""
