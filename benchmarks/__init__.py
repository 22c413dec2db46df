"""Speed and timing, each beside a baseline in the same run. Start one as `python -m benchmarks.NAME`."""
