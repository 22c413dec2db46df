"""What a screen is made of, and turning it into pixels."""
