"""Stand-ins for the display and the sound card."""
