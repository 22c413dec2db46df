"""The few settings that a form has."""

from typing import Literal

from conditions.settings import TaskSettings


class FormSettings(TaskSettings):
    """The settings of a page, which a consent form and a questionnaire have too."""

    show_results: Literal[False] = False
    suggest_next: bool = False
    # Every task must have these two. A form has no stimulus, so their values do not matter.
    stimulus_height: float = 0.1
    stimulus_deg: float = 1


class ConsentSettings(FormSettings):
    """The settings of a consent form. If `version` is left out, the checksum of the text stands in for it."""

    version: str = ""


class QuestionnaireSettings(FormSettings):
    """The settings of a questionnaire. `source` says whose questionnaire it is, for the Method section."""

    source: str = ""
