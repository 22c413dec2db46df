"""From files to checked trials: finding them, validating them, and counting each run once.

`trials.read_trials` goes through the steps in order, so begin there. While trials are read, each has three more
columns: `_source` is the index of its file in the list that `discovery` made, `_row` is its row's number in that file,
and `_state` is one of the states in `bad_cells`.
"""
