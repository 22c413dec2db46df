"""What digit span and block span share."""
