"""What `run.py` does before Numbooth can start. It runs on any recent Python, and uses only the standard library."""
