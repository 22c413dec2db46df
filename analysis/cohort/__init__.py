"""The cohort: which runs count in figures across people, why the others do not, and the scores that count."""
