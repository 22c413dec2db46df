"""The only modules that import PsychoPy, pyglet or Psychtoolbox."""
