"""Mental arithmetic against the clock."""
