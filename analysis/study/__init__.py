"""A study as a whole: its plan, its people and timepoints, and the comparison of its arms."""
