"""Hearing a spoken answer as it is given, and keeping its sound."""
