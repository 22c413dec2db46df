"""What each task needs beside its procedure. A module here lays out the task's screens, and gives its `Task` these:

- `model` makes a model participant, who answers in a simulation. The models are for rehearsal and testing, and are
  not a theory of anyone.
- `results` makes the result screen.
- `highlights`, where a task has it, gives the few figures that the handout and the overview show.
- `heaviest` gives the largest and costliest screen, which is checked to fit and timed by `numbooth check`.
"""
