"""What scoring needs beyond one task: fits, trimming, quality flags, the forms' scorers, and finding a scorer."""
