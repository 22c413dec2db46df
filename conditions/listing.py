"""A lab's own list of trials: what its conditions file says of each, and the order in which they come."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random
from typing import Any, Generic, TypeVar

from conditions.columns import NO_COLUMN
from conditions.errors import NumboothError, notify
from conditions.ordering import Limit, limited_order
from conditions.settings import TaskSettings

S = TypeVar("S", bound=TaskSettings)
TRIES = 5


@dataclass(frozen=True, eq=False, kw_only=True)
class Listing:
    """What a row says, beyond the task's own columns."""

    line: int = 0
    is_practice: bool = False
    block: int | None = None
    trigger: int | None = None
    timings: Mapping[str, int] = field(default_factory=dict)
    carried: Mapping[str, str | None] = field(default_factory=dict)  # By the names that they are saved under.
    values: Mapping[str, object] = field(default_factory=dict)  # Of every column, for limits on runs.

    def applied_to(self, settings: S) -> S:
        """The settings with this row's timings."""
        return settings.model_copy(update=self.timings) if self.timings else settings


UNLISTED = Listing()


@dataclass(frozen=True, kw_only=True)
class Listable:
    """The base of a trial that may come from a conditions file.

    Given to `booth.ask` as `about`, it sets the stimulus's code, and the lab's columns are saved with the row.
    """

    listing: Listing = field(default=UNLISTED, compare=False, repr=False, metadata=NO_COLUMN)


T = TypeVar("T", bound=Listable)
U = TypeVar("U", bound=Listable)


@dataclass(frozen=True)
class ListRules:
    """How a task takes a conditions file."""

    row: type[Listable]  # Declares its own columns. Those that are not `needed` have defaults.
    # The timing settings that the script takes from each row, under these settings.
    timings: Callable[[Any], Collection[str]] = lambda settings: ()
    # The names of the test codes that it sends, given the settings and the rows that have no trigger. None is all.
    own_codes: Callable[[Any, Sequence[Any]], Collection[str] | None] = lambda settings, rows: None
    drawing_settings: tuple[str, ...] = ()  # Those that shape only the test trials which the task draws itself.
    practice_setting: str | None = None  # The one that counts its drawn practice trials.
    blocks_setting: str | None = None


@dataclass(frozen=True, kw_only=True)
class TrialList(Generic[T]):
    path: Path
    items: tuple[T, ...]
    has_phase: bool = False  # If so, the practice is the file's, even where it has none.
    shuffle: bool = True
    repetitions: int = 1
    max_in_a_row_by: Mapping[str, int] = field(default_factory=dict)

    @property
    def practice(self) -> list[T]:
        return [item for item in self.items if item.listing.is_practice]

    @property
    def test(self) -> list[T]:
        return [item for item in self.items if not item.listing.is_practice]

    @property
    def blocks(self) -> list[list[T]]:
        """The test rows, in the file's order within each block."""
        blocks: dict[int, list[T]] = {}
        for item in self.test:
            blocks.setdefault(item.listing.block or 0, []).append(item)
        return [blocks[number] for number in sorted(blocks)]

    def refusal(self, item: Listable, why: str) -> NumboothError:
        return NumboothError(f"{self.path} cannot be used. Row {item.listing.line}: {why}.")

    def converted(self, convert: Callable[[T], U]) -> "TrialList[U]":
        items = tuple(replace(convert(item), listing=item.listing) for item in self.items)
        fields: dict[str, Any] = {**vars(self), "items": items}
        return TrialList(**fields)

    def practice_order(self, rng: Random, rounds: int = 1) -> list[T]:
        rows = self.practice
        return [item for _ in range(rounds) for item in (rng.sample(rows, len(rows)) if self.shuffle else rows)]

    def test_order(self, rng: Random, wishes: Sequence[Limit[T]] = ()) -> list[T]:
        """Block after block. `wishes` are the task's own limits on runs, which give way where the list needs it."""
        return [item for block in self.blocks for item in self.ordered(block, rng, wishes, self.repetitions)]

    def ordered(self, rows: Sequence[T], rng: Random, wishes: Sequence[Limit[T]] = (), passes: int = 1) -> list[T]:
        """Every row comes once before any comes again."""
        if not self.shuffle:
            return list(rows) * passes
        apart: list[Limit[T]] = [(lambda item: item.listing.line, 1)] if passes > 1 else []
        if order := self._within(rows, [*self._limits(), *wishes, *apart], rng, passes):
            return order
        if wishes:
            notify(f"{self.path.name} is too lopsided for max_in_a_row, so that is not kept everywhere.")
        for limits in ([*self._limits(), *apart], self._limits()):
            if order := self._within(rows, limits, rng, passes):
                return order
        raise self._too_tight(rows, rng, passes)

    def _limits(self, more: int = 0) -> list[Limit[T]]:
        def value_of(name: str) -> Callable[[T], object]:
            return lambda item: item.listing.values.get(name)

        return [(value_of(name), most + more) for name, most in self.max_in_a_row_by.items()]

    def _within(self, rows: Sequence[T], limits: Sequence[Limit[T]], rng: Random, passes: int) -> list[T]:
        # A plain list gets one try and no foresight, since stored seeds must keep giving the same runs.
        is_plain = passes == 1 and not self.max_in_a_row_by and rows[0].listing.block is None
        longest = max((most for _, most in limits), default=1)
        for _ in range(1 if is_plain else TRIES):
            order: list[T] = []
            while one_pass := limited_order(rows, limits, rng, order[-longest:], foresight=not is_plain):
                order += one_pass
                if len(order) == passes * len(rows):
                    return order
        return []

    def _too_tight(self, rows: Sequence[T], rng: Random, passes: int) -> NumboothError:
        more = 1
        while not self._within(rows, self._limits(more), rng, passes):
            more += 1 + more // 4
        wider = ", ".join(f"{name} = {most + more}" for name, most in self.max_in_a_row_by.items())
        block = rows[0].listing.block
        where = self.path.name if block is None else f"block {block} of {self.path.name}"
        return NumboothError(f"No order of {where} keeps to max_in_a_row_by. It works with {{ {wider} }}.")
