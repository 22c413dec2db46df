"""The frame loop, and what it needs to keep streams and sounds on time."""
