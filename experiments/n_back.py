"""N-back: press when an item is the same as the one n steps before it.

Letters appear one at a time at a fixed pace, whatever the participant does. The participant presses a key for each
match, and otherwise does nothing. A page before each block gives its n, and says how the last block went. A short
practice block comes before each new n.

In the `adaptive` protocol, n rises after a good block and falls after a poor one, and is carried over to the next run.
Only the first run then has practice. The `dual` protocol adapts too, and has two channels at once, each with its key: a
square in one of eight places, and a spoken letter.
"""

import contextlib
from collections.abc import Sequence

from conditions.nback.blocks import Block, Item
from conditions.nback.design import Plan, n_reached, whole_blocks
from conditions.nback.row import Row
from conditions.nback.settings import Settings
from conditions.speech.sounds import load_speech
from experiments.booth.booth import NO_ANSWER, Answer, Booth
from experiments.booth.layout import FIXATION
from experiments.booth.screens import Beat, Element, Text, timed
from experiments.booth.triggers import with_practice
from experiments.cli import launch
from experiments.support import nback
from experiments.task import Run, Task

KIND_CODES = {"unscored": 1, "other": 2, "lure": 3, "target": 4}


def dual_task_codes() -> dict[str, int]:
    """Give a code to each pair of kinds, such as "target/lure": tens for the square, and units for the letter."""
    codes = {}
    for square_kind, tens in KIND_CODES.items():
        for letter_kind, units in KIND_CODES.items():
            codes[f"{square_kind}/{letter_kind}"] = 10 * tens + units
    return codes


CODES = with_practice(KIND_CODES | dual_task_codes())

NBackRun = Run[Settings, Row]


def procedure(booth: Booth, run: NBackRun, plan: Plan) -> None:
    """Give the instructions, and then blocks until enough are whole. A fresh block replaces an interrupted one."""
    give_instructions(booth, run)
    last_block: Sequence[Row] = ()
    while n := plan.next_n(run.saved):
        is_practice = plan.needs_practice(n, run.saved)
        introduce_block(booth, run, plan, n, is_practice, last_block)
        block = plan.draw(n, len(run.saved), run.attempt, booth.voided, is_practice=is_practice)
        last_block = ()  # It stays empty if this block is interrupted.
        phase = booth.practice() if is_practice else contextlib.nullcontext()
        with phase, booth.voiding():
            last_block = run_block(booth, run, plan, block)


def give_instructions(booth: Booth, run: NBackRun) -> None:
    """Show the first page. It names the keys, which a button box may have replaced."""
    channels = nback.channel_choices(booth.layout, run.settings)
    key_names = [booth.layout.key_name(channel.options[0].keys[0]) for channel in channels]
    name = "instructions_dual" if run.settings.dual else "instructions"
    booth.page(run.text("title"), run.text(name, position_key=key_names[0], key=key_names[-1]))


def introduce_block(
    booth: Booth, run: NBackRun, plan: Plan, n: int, is_practice: bool, last_block: Sequence[Row]
) -> None:
    """Say how the last block went, which block comes next, and how far back to compare."""
    text = run.text
    if is_practice:
        which_block = text("practice_place")
    else:
        blocks_done = len(whole_blocks(run.saved, run.settings))
        which_block = text("place", number=blocks_done + 1, count=plan.blocks_planned)
    how_far_back = text("one_back") if n == 1 else text("n_back", n=n)
    body = f"{which_block} {how_far_back}"
    if last_block:
        body = f"{nback.block_summary(text, last_block)}\n\n{body}"
    booth.page(text("block_title", n=n), body, nback.example_of_a_match(booth.layout, n))


def run_block(booth: Booth, run: NBackRun, plan: Plan, block: Block) -> list[Row]:
    """Show a cross and then the block's trials on their schedule. Record a row for each channel of each trial."""
    settings = run.settings
    block_number = run.saved[-1].block + 1 if run.saved else 1

    def make_row(trial_index: int, channel_index: int, answer: Answer[str]) -> Row:
        item = block.trials[trial_index][channel_index]
        return Row(
            block=block_number,
            n=block.n,
            channel=item.channel,
            item=item.name,
            pressed=answer.value is not None,
            target=item.is_target,
            lure=item.is_lure,
            block_trials=len(block.trials),
            adaptive=settings.adaptive,
        )

    return booth.stream(
        [make_beat(booth, settings, plan, block.n, items) for items in block.trials],
        channels=nback.channel_choices(booth.layout, settings),
        row=make_row,
        lead_in=timed("fixation", FIXATION, ms=settings.fixation_ms),
        backdrop=[FIXATION] if settings.dual else [],
    )


def make_beat(booth: Booth, settings: Settings, plan: Plan, n: int, items: Sequence[Item]) -> Beat:
    """Make one trial from its item in each channel: the stimulus, and a blank until the next trial."""
    shown: Element
    if settings.dual:
        position, letter = items
        shown = nback.square(position.name, booth.stimulus_size)
        sound = plan.speech[letter.name]
    else:
        shown = Text(items[0].name, size=booth.stimulus_size)
        sound = None
    code = booth.code("/".join(kind_of(item) for item in items))
    stimulus = timed("stimulus", shown, ms=settings.item_ms, trigger=code, lit=True, sound=sound)
    blank = timed("blank", ms=settings.item_every_ms - settings.item_ms)
    expected = tuple(expected_answer(item) for item in items)
    return Beat((stimulus, blank), expected=expected, about=(n, items))


def kind_of(item: Item) -> str:
    """Name an item's kind, as KIND_CODES does."""
    if item.is_target:
        return "target"
    if item.is_lure:
        return "lure"
    return "other" if item.is_scored else "unscored"


def expected_answer(item: Item) -> object:
    """Expect the channel's key for a target, and no press otherwise. The first n trials have no right answer."""
    if not item.is_scored:
        return None
    return item.channel if item.is_target else NO_ANSWER


def plan_run(run: NBackRun) -> Plan:
    """Find the n to begin with, load any spoken letters, and refuse a design whose blocks cannot be drawn."""
    settings = run.settings
    carried_n = None
    if settings.adaptive and settings.carry_over:
        earlier = run.history.read(lambda other: other.adaptive and other.carry_over and other.dual == settings.dual)
        carried_n = n_reached(earlier.runs)
        run.notes.append(run.text("training_day", day=earlier.day, level=carried_n or settings.levels[0]))

    spoken_letters = settings.letters if settings.dual else ""
    speech = load_speech(spoken_letters, run.text.language, run.study_folder, settings.item_every_ms)
    plan = Plan(settings, run.seed, carried_n, speech)
    plan.refuse_impossible_blocks()
    return plan


TASK = Task(
    name="nback",
    settings=Settings,
    codes=CODES,
    plan=plan_run,
    procedure=procedure,
    results=nback.results,
    model=nback.model,
    heaviest=nback.heaviest,
    highlights=nback.highlights,
    sounds=lambda plan: plan.speech.values(),
)

if __name__ == "__main__":
    launch(TASK.name)
