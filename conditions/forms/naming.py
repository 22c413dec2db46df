"""What the results call a questionnaire."""

import unicodedata
from pathlib import PurePath

from conditions.tables.lab_columns import tidy_name


def name_of(file: PurePath) -> str:
    return tidy_name(unicodedata.normalize("NFC", file.stem))
