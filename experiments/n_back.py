"""N-back: items come at a fixed pace, and the participant presses for each that matches the one n before."""

import contextlib
from collections.abc import Sequence

from conditions.nback.blocks import Block, Item
from conditions.nback.design import Plan, n_reached, whole_blocks
from conditions.nback.row import Row
from conditions.nback.settings import MOST_N, Settings
from conditions.speech.sounds import load_speech
from experiments.booth.booth import NO_ANSWER, Answer, Booth
from experiments.booth.layout import FIXATION
from experiments.booth.screens import Beat, timed
from experiments.booth.triggers import with_practice
from experiments.cli import launch
from experiments.support import nback
from experiments.task import Run, Task

# In the dual task the tens are the square's, and the units the letter's.
KINDS = {"unscored": 1, "other": 2, "lure": 3, "target": 4}
CODES = with_practice(
    KINDS | {f"{place}/{letter}": 10 * tens + units for place, tens in KINDS.items() for letter, units in KINDS.items()}
)


def procedure(booth: Booth, run: Run[Settings, Row], plan: Plan) -> None:
    settings, text, layout = run.settings, run.text, booth.layout
    keys = [layout.key_name(one.options[0].keys[0]) for one in nback.channels(layout, settings)]
    instructions = text("instructions_dual" if settings.dual else "instructions", key=keys[-1], position_key=keys[0])
    booth.page(text("title"), instructions)
    last_block: Sequence[Row] = ()
    while n := plan.next_n(run.saved):
        is_practice, done = plan.needs_practice(n, run.saved), len(whole_blocks(run.saved, settings))
        place = text("practice_place") if is_practice else text("place", number=done + 1, count=plan.blocks)
        body = [nback.block_summary(text, last_block)] if last_block else []
        body.append(f"{place} {text('one_back') if n == 1 else text('n_back', n=n)}")
        booth.page(text("block_title", n=n), "\n\n".join(body), nback.example(layout, n))
        block, last_block = plan.block(n, len(run.saved), run.attempt, booth.voided, is_practice=is_practice), ()
        with booth.practice() if is_practice else contextlib.nullcontext(), booth.voiding():
            last_block = run_block(booth, run, plan, block)


def run_block(booth: Booth, run: Run[Settings, Row], plan: Plan, block: Block) -> list[Row]:
    settings, number = run.settings, run.saved[-1].block + 1 if run.saved else 1
    cross = [FIXATION] if settings.dual else []

    def beat(items: Sequence[Item]) -> Beat:
        shown = [element for item in items for element in nback.picture(item, booth.stimulus_size)]
        code, sound = booth.code("/".join(map(kind_of, items))), plan.speech.get(items[-1].name)
        stimulus = timed("stimulus", *shown, ms=settings.item_ms, trigger=code, lit=True, sound=sound)
        blank = timed("blank", ms=settings.item_every_ms - settings.item_ms)
        return Beat((stimulus, blank), expected=tuple(map(expected_for, items)), about=(block.n, items))

    def row(index: int, channel: int, answer: Answer[str]) -> Row:
        item = block.trials[index][channel]
        return Row(
            block=number,
            n=block.n,
            channel=item.channel,
            item=item.name,
            pressed=answer.value is not None,
            target=item.is_target,
            lure=item.is_lure,
            block_trials=len(block.trials),
            adaptive=settings.adaptive,
        )

    lead_in, channels = timed("fixation", FIXATION, ms=settings.fixation_ms), nback.channels(booth.layout, settings)
    return booth.stream(list(map(beat, block.trials)), channels=channels, row=row, lead_in=lead_in, backdrop=cross)


def kind_of(item: Item) -> str:
    if item.is_target or item.is_lure:
        return "target" if item.is_target else "lure"
    return "other" if item.is_scored else "unscored"


def expected_for(item: Item) -> object:
    if not item.is_scored:
        return None
    return item.channel if item.is_target else NO_ANSWER


def plan_run(run: Run[Settings, Row]) -> Plan:
    settings, carried_n = run.settings, None
    if settings.adaptive and settings.carry_over:
        earlier = run.history.read(lambda one: one.adaptive and one.carry_over and one.dual == settings.dual)
        carried_n = n_reached(earlier.runs)
        run.notes.append(run.text("training_day", day=earlier.day, level=carried_n or settings.levels[0]))
    speech = load_speech(
        settings.letters if settings.dual else "", run.text.language, run.study_folder, settings.item_every_ms
    )
    plan = Plan(settings, run.seed, carried_n, speech)
    for n in range(1, MOST_N + 1) if settings.adaptive else set(settings.levels):  # To refuse an impossible design now.
        for is_practice in {False, bool(settings.practice_trials)}:
            plan.block(n, "trial", is_practice=is_practice)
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
