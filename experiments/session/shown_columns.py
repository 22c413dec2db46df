"""The text and the pictures that a conditions file gives to be shown in place of a number's digits."""

import re
from dataclasses import replace
from typing import Any

from conditions.errors import NumboothError
from conditions.listing import Listable, TrialList
from conditions.pictures import PictureFile, RunPictures
from conditions.study.trial_lists import PICTURE_SUFFIX, TEXT_SUFFIX
from experiments.booth.drawing.checking import check_text

# What spreadsheets make of a fraction such as 3/4: 2026-03-04, 3/4/2026, 04-Mar or Mar-04.
_DATE = re.compile(r"\d{4}-\d\d-\d\d.*|\d\d?[./]\d\d?[./]\d{4}|\d\d?(-|\. )[A-Z][a-zä]{2}|[A-Z][a-zä]{2}-\d\d")


def with_shown_parts(
    trials: TrialList[Any], names: tuple[str, ...], pictures: RunPictures, font: str
) -> TrialList[Any]:
    """Return the list with each row's `listing.shown` filled in. Refuse a row whose text or picture cannot be shown."""
    items = []
    for item in trials.items:
        try:
            shown = _shown_parts(item, names, pictures, font)
        except NumboothError as error:
            raise trials.refusal(item, str(error).removesuffix(".")) from None
        items.append(replace(item, listing=replace(item.listing, shown=shown)))
    return replace(trials, items=tuple(items))


def _shown_parts(
    item: Listable, names: tuple[str, ...], pictures: RunPictures, font: str
) -> dict[str, str | PictureFile]:
    shown: dict[str, str | PictureFile] = {}
    for name in names:
        text = item.listing.values.get(name + TEXT_SUFFIX)
        picture_name = item.listing.values.get(name + PICTURE_SUFFIX)
        if text and picture_name:
            raise NumboothError(f"it has both {name}{TEXT_SUFFIX} and {name}{PICTURE_SUFFIX}. Leave one of them empty")
        if text and _DATE.fullmatch(str(text)):
            raise NumboothError(
                f"{name}{TEXT_SUFFIX} is {text}, a date that a spreadsheet may have made of a fraction. Format the "
                "column as text, and type it again"
            )
        if text:
            check_text(text, font)
            shown[name] = str(text)
        elif picture_name:
            shown[name] = pictures(str(picture_name))
    return shown
