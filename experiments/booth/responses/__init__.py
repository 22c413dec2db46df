"""From presses to answers."""
