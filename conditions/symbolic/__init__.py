"""Number comparison."""
