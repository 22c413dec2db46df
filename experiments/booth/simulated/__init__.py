"""Stand-ins for the display and the participant."""
