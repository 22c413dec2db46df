"""What the results call a questionnaire."""

import unicodedata
from pathlib import PurePath

from conditions.tables.lab_columns import tidy_name


def questionnaire_name(file: PurePath) -> str:
    """Return a questionnaire's name in the results: its file's name in lower case, with underscores and no suffix."""
    return tidy_name(unicodedata.normalize("NFC", file.stem))
