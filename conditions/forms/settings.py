"""The few settings that a form has."""

from typing import Literal

from conditions.settings import TaskSettings


class FormSettings(TaskSettings):
    show_results: Literal[False] = False
    suggest_next: bool = False
    # Every task has these two. A form has no stimulus.
    stimulus_height: float = 0.1
    stimulus_deg: float = 1


class ConsentSettings(FormSettings):
    version: str = ""  # Left out, the text's own checksum stands in.


class QuestionnaireSettings(FormSettings):
    source: str = ""  # For the Method section: whose questionnaire it is.
