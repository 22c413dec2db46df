"""Figures that every task gets: quality flags, group means, change and reliability."""
