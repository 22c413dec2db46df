"""Operation span: its settings, sums, sets and rows, and the reader of E-Prime's logs."""
