"""A study: its folder, roster, schedule and visits."""
