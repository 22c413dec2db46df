"""The trials of a conditions file: what the file says of each trial, and the order in which the trials come."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random
from typing import Any, Generic, TypeVar

from conditions.columns import NO_COLUMN
from conditions.errors import NumboothError, notify
from conditions.ordering import Limit, limited_order
from conditions.pictures import PictureFile
from conditions.settings import TaskSettings

S = TypeVar("S", bound=TaskSettings)
ORDERING_TRIES = 5  # How often a block is begun afresh when one of its passes finds no order.


@dataclass(frozen=True, eq=False, kw_only=True)
class Listing:
    """What a row of a conditions file says, beyond the task's own columns.

    Attributes:
        line: The row's number, as a spreadsheet shows it.
        is_practice: Whether its `phase` is practice.
        block: The number of its block. None in practice, and in a file that has no blocks.
        trigger: The trigger code of its stimulus, or None to keep the task's.
        timings: The timing settings that it replaces, in milliseconds.
        carried: Its cells in the carried columns, by the names under which they are saved.
        values: Its cells in every column, for the setting `max_in_a_row_by`.
        shown: By the name of a column of numbers, the text or the picture that is shown in place of its digits.
    """

    line: int = 0
    is_practice: bool = False
    block: int | None = None
    trigger: int | None = None
    timings: Mapping[str, int] = field(default_factory=dict)
    carried: Mapping[str, str | None] = field(default_factory=dict)
    values: Mapping[str, object] = field(default_factory=dict)
    shown: Mapping[str, str | PictureFile] = field(default_factory=dict)

    def applied_to(self, settings: S) -> S:
        """Return the settings with this row's timings in place of their own."""
        if not self.timings:
            return settings
        return settings.model_copy(update=self.timings)

    def look_only(self) -> "Listing":
        """Return a listing with only this row's text and pictures, for a practice trial that is made from the row."""
        if not self.shown:
            return UNLISTED
        return Listing(shown=self.shown, carried={name: self.carried[name] for name in self._look_columns()})

    def _look_columns(self) -> list[str]:
        return [name for name in self.carried if name.rpartition("_")[0] in self.shown]


UNLISTED = Listing()  # The listing of a trial that the task drew by itself.


@dataclass(frozen=True, kw_only=True)
class Listable:
    """The base class of a trial that may come from a conditions file. Declare the file's columns as its fields.

    Give such a trial to `booth.ask` as `about`. Its trigger code is then sent with the screen called "stimulus", and
    its carried columns are saved with the row.

    Attributes:
        listing: What else the file says of this trial: its block, trigger code, timings and carried columns. Numbooth
            fills it in. For a trial that the task made itself, it is empty.

    Example:
        @dataclass(frozen=True, kw_only=True)
        class Item(Listable):
            digit: int = column("The digit shown.", "needed")

        fixation_ms = item.listing.applied_to(settings).fixation_ms
    """

    listing: Listing = field(default=UNLISTED, compare=False, repr=False, metadata=NO_COLUMN)


T = TypeVar("T", bound=Listable)
U = TypeVar("U", bound=Listable)


@dataclass(frozen=True)
class ListRules:
    """How a task takes a conditions file. Give it to the `Task` as `lists`. Only `row` is required.

    Attributes:
        row: The `Listable` class that declares the file's columns. Columns that are not "needed" must have defaults.
        timings: A function of the settings, which names the timing settings that a row may replace. The script must
            take those from `item.listing.applied_to(settings)`. By default there are none.
        own_codes: A function of the settings and of the rows that have no trigger code, which names the task's test
            codes that such a run sends. The file may use the numbers of the other codes. By default it returns None,
            which stands for all the codes.
        drawing_settings: The settings that shape only the test trials which the task draws by itself. If someone has
            changed one, the operator is told that the file overrules it.
        practice_setting: The setting that counts the practice trials which the task draws. A `phase` column
            overrules it.
        blocks_setting: The setting that counts the blocks. A `block` column overrules it.
        shown_columns: Names for which the file may have the columns NAME_text and NAME_picture. The script finds what
            a row gives there in `item.listing.shown`. Numbooth checks the text and the pictures before the run.
        in_one_cell: For a file that gives each trial whole in one cell, such as 7 × 8: a function that turns that text
            into the texts of the task's columns, by name, or into None if it cannot. By default there is none.

    Example:
        RULES = ListRules(row=Item, timings=lambda settings: ["fixation_ms"], practice_setting="practice_trials")
    """

    row: type[Listable]
    timings: Callable[[Any], Collection[str]] = lambda settings: ()
    own_codes: Callable[[Any, Sequence[Any]], Collection[str] | None] = lambda settings, rows: None
    drawing_settings: tuple[str, ...] = ()
    practice_setting: str | None = None
    blocks_setting: str | None = None
    shown_columns: tuple[str, ...] = ()
    in_one_cell: Callable[[str], Mapping[str, str] | None] | None = None


@dataclass(frozen=True, kw_only=True)
class TrialList(Generic[T]):
    """The rows of a conditions file, with the settings that order them. A task gets it as `run.listed`.

    Attributes:
        path: The conditions file.
        items: Its rows, in the file's order.
        has_phase: Whether it has a `phase` column. If so, the practice is the file's, even where that is no rows.
        shuffle: Whether the rows are shuffled within each block.
        repetitions: How many times each test row comes.
        max_in_a_row_by: For some columns, the most trials in a row that may share a value there.
    """

    path: Path
    items: tuple[T, ...]
    has_phase: bool = False
    shuffle: bool = True
    repetitions: int = 1
    max_in_a_row_by: Mapping[str, int] = field(default_factory=dict)

    @property
    def practice(self) -> list[T]:
        """The practice rows, in the file's order."""
        return [item for item in self.items if item.listing.is_practice]

    @property
    def test(self) -> list[T]:
        """The test rows, in the file's order."""
        return [item for item in self.items if not item.listing.is_practice]

    @property
    def blocks(self) -> list[list[T]]:
        """The test rows of each block, in the file's order. A file without blocks is one block."""
        rows_by_block: dict[int, list[T]] = {}
        for item in self.test:
            rows_by_block.setdefault(item.listing.block or 0, []).append(item)
        return [rows_by_block[number] for number in sorted(rows_by_block)]

    def refusal(self, item: Listable, why: str) -> NumboothError:
        """Return the error to raise for a row that cannot be used. `why` is a clause without a full stop."""
        full_stop = "" if why.endswith("?") else "."
        return NumboothError(f"{self.path} cannot be used. Row {item.listing.line}: {why}{full_stop}")

    def converted(self, convert: Callable[[T], U]) -> "TrialList[U]":
        """Return the same list with each row turned into another kind of trial, which keeps the row's listing."""
        return TrialList(
            path=self.path,
            items=tuple(replace(convert(item), listing=item.listing) for item in self.items),
            has_phase=self.has_phase,
            shuffle=self.shuffle,
            repetitions=self.repetitions,
            max_in_a_row_by=self.max_in_a_row_by,
        )

    def practice_order(self, rng: Random, rounds: int = 1) -> list[T]:
        """Return the practice trials in the order to show them. Each of the `rounds` has every practice row once."""
        rows = self.practice
        order: list[T] = []
        for _ in range(rounds):
            order += rng.sample(rows, len(rows)) if self.shuffle else rows
        return order

    def test_order(self, rng: Random, wishes: Sequence[Limit[T]] = ()) -> list[T]:
        """Return the test trials in the order to show them: block after block, each with its repetitions.

        `wishes` are the task's own limits on like trials in a row. They give way where the list cannot meet them.
        """
        order: list[T] = []
        for block in self.blocks:
            order += self.ordered(block, rng, wishes, self.repetitions)
        return order

    def ordered(self, rows: Sequence[T], rng: Random, wishes: Sequence[Limit[T]] = (), passes: int = 1) -> list[T]:
        """Return some rows in order, `passes` times over. Every row comes once before any comes again.

        `max_in_a_row_by` must be met. Where not everything else can be, the task's `wishes` are given up first, and
        then the rule that no row comes twice running where two passes meet.
        """
        if not self.shuffle:
            return list(rows) * passes
        required = self._required_limits()
        no_row_twice: list[Limit[T]] = [(_line_of, 1)] if passes > 1 else []

        order = self._order_within(rows, [*required, *wishes, *no_row_twice], rng, passes)
        if not order:
            if wishes:
                notify(f"{self.path.name} has too many trials of one kind to keep to max_in_a_row everywhere.")
            order = self._order_within(rows, [*required, *no_row_twice], rng, passes)
        if not order:
            order = self._order_within(rows, required, rng, passes)
        if not order:
            raise self._too_tight_error(rows, rng, passes)
        return order

    def _required_limits(self, widened_by: int = 0) -> list[Limit[T]]:
        return [(_cell_reader(name), most + widened_by) for name, most in self.max_in_a_row_by.items()]

    def _order_within(self, rows: Sequence[T], limits: Sequence[Limit[T]], rng: Random, passes: int) -> list[T]:
        """Return an order of all the passes that keeps to the limits, or an empty list if none was found."""
        # A plain list gets one try and no foresight, since stored seeds must keep giving the same runs.
        is_plain = passes == 1 and not self.max_in_a_row_by and rows[0].listing.block is None
        tries = 1 if is_plain else ORDERING_TRIES
        widest_limit = max((most for _, most in limits), default=1)
        for _ in range(tries):
            order: list[T] = []
            for _ in range(passes):
                next_pass = limited_order(rows, limits, rng, before=order[-widest_limit:], foresight=not is_plain)
                if not next_pass:
                    break
                order += next_pass
            if len(order) == passes * len(rows):
                return order
        return []

    def _too_tight_error(self, rows: Sequence[T], rng: Random, passes: int) -> NumboothError:
        """Return the refusal of `max_in_a_row_by`, with wider limits that were tried and do work."""
        widened_by = 1
        while not self._order_within(rows, self._required_limits(widened_by), rng, passes):
            widened_by += 1 + widened_by // 4  # The steps grow, so that a long list needs few of them.
        wider = ", ".join(f"{name} = {most + widened_by}" for name, most in self.max_in_a_row_by.items())
        block = rows[0].listing.block
        where = self.path.name if block is None else f"block {block} of {self.path.name}"
        return NumboothError(f"No order of {where} keeps to max_in_a_row_by. It works with {{ {wider} }}.")


def _line_of(item: Listable) -> int:
    return item.listing.line


def _cell_reader(column_name: str) -> Callable[[Listable], object]:
    """Return a function that gives a row's cell in this column."""
    return lambda item: item.listing.values.get(column_name)
