"""The open window with its inputs and outputs, and the checks that they pass before a run."""
