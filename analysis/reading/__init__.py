"""From files to checked trials: finding them, validating them, and counting each run once."""
