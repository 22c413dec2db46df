"""`numbooth check`: the booth self-test."""
