"""N-back, single and dual."""
