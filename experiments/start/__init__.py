"""The operator's windows, in Qt."""
