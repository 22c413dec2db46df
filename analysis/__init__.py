"""Numbooth's public Python API: trial files in, DataFrames out. It needs no display.

Only the names below are public. The modules inside this package may change between releases.
"""

from analysis.api import Results, analyze, load
from conditions.errors import NumboothError

__all__ = ["NumboothError", "Results", "analyze", "load"]
