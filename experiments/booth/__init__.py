"""The booth runtime: screens in, stamped responses and saved rows out. It knows no task."""
