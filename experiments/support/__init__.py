"""What each task needs beside its procedure: a model participant, a result card and its heaviest screen.

The models are for rehearsal and testing, not a theory of anyone.
"""
