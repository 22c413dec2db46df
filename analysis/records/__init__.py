"""The data folder: where it is, which of its files are ours, and what its records say of each participant."""
