"""Figures across people: group means, change, reliability and contrasts. Begin with pipeline.py."""
