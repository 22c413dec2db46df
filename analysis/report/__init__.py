"""report.html: one self-contained, printable page."""
