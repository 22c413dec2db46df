"""What each kind of form saves."""

from dataclasses import dataclass

from conditions.columns import column
from conditions.trial import Trial

ANSWER_TYPES = ("rating", "choice", "number", "text")


@dataclass(frozen=True, kw_only=True)
class PageRow(Trial):
    """The one row of a page, which is saved when its last screen is turned."""

    page_file: str = column("The name of the file that was shown.", "needed")
    screens: int = column("How many screens it took.", "needed", minimum=1)


@dataclass(frozen=True, kw_only=True)
class ConsentRow(Trial):
    """The one row of a consent form, which holds the decision."""

    consented: bool = column("1 if they agreed, and 0 if they declined.", "needed")
    decided_at: str = column("When they decided, in ISO 8601 with its zone.", "needed")
    text_version: str = column("The step's version, or else the start of text_sha256.", "needed")
    text_sha256: str = column("The checksum of the text, whatever its encoding and line ends.", "needed")
    ticked: str | None = column("The statements that they ticked, counted from 1, with | between.", "used")


@dataclass(frozen=True, kw_only=True)
class AnswerRow(Trial):
    """One answer to a questionnaire. Where a participant went back and changed it, the item's last row counts."""

    questionnaire: str = column("Its name, from that of its file.", "needed")
    item: str = column("The item's name.", "needed")
    item_type: str = column("How it was answered.", "needed", levels=ANSWER_TYPES)
    item_text: str = column("The question as it was shown.", "used")
    item_labels: str | None = column("Its options or labels as they were shown, with | between.", "used")
    answer: str | None = column("The label of the option that was chosen.", "used")
    value: float | None = column("The rating, the number, or the option's number. Never reversed.", "needed")
    free_text: str | None = column("What was typed. It is in shared outputs only when asked for.", "used")
    item_min: float | None = column("The lowest value that the item allows.", "needed")
    item_max: float | None = column("The highest.", "needed")
    reversed: bool = column("1 if it is scored as item_min + item_max − value.", "needed")
    scale: str | None = column("The scales that it belongs to, with | between.", "needed")
