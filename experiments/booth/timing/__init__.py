"""The frame loop, and measuring the refresh that it runs on."""
