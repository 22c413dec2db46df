"""A study: its folder and file, allocation to arms, and participant IDs."""
