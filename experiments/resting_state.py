"""Rest: the participant sits still with open or closed eyes, in timed blocks, while the EEG is recorded."""

from conditions.rest.design import Plan, make_tone
from conditions.rest.row import Row
from conditions.rest.settings import Settings
from experiments.booth.booth import Booth
from experiments.booth.screens import Choices, Text, timed
from experiments.cli import launch
from experiments.support.rest import cross, heaviest, highlights, model, results
from experiments.task import Run, Task

CODES = {"eyes_open": 91, "eyes_closed": 92, "block_end": 93}
ENDING_MS = 1000
NO_KEYS: Choices[str] = Choices(())


def procedure(booth: Booth, run: Run[Settings, Row], plan: Plan) -> None:
    booth.page(run.text("title"), run.text("instructions"))
    while len(run.saved) < len(plan.blocks):
        eyes = plan.blocks[len(run.saved)]
        is_told_by_a_person = eyes == "closed" and not plan.tone
        body = "closed_body_without_tone" if is_told_by_a_person else f"{eyes}_body"
        booth.page(run.text(f"{eyes}_title"), run.text(body))
        # A block that loses the focus is given up, and the loop offers it again.
        with booth.voiding():
            block(booth, run, plan, eyes)


def block(booth: Booth, run: Run[Settings, Row], plan: Plan, eyes: str) -> None:
    settings = run.settings
    fixation = cross(booth.stimulus_size)
    if eyes == "closed":
        settling = timed("settle", Text(run.text("close_now"), size=0.04), ms=settings.settle_ms)
        open_now = Text(run.text("open_now"), size=0.04)
        ending = timed("block_end", open_now, ms=ENDING_MS, trigger=booth.code("block_end"), sound=plan.tone)
    else:
        settling = timed("settle", fixation, ms=settings.settle_ms)
        ending = timed("block_end", ms=ENDING_MS, trigger=booth.code("block_end"))
    code = booth.code(f"eyes_{eyes}")
    resting = timed("stimulus", fixation, ms=1000 * settings.block_s, trigger=code, listen=True)

    answer = booth.ask(settling, resting, ending, choices=NO_KEYS, expected=None, about=eyes)
    rested_ms, _ = answer.exposure("stimulus")
    booth.record(Row(eyes=eyes, rested_s=rested_ms / 1000), answer)


def plan_run(run: Run[Settings, Row]) -> Plan:
    needs_tone = run.settings.tone and "closed" in run.settings.eyes
    return Plan(run.settings.eyes, make_tone() if needs_tone else None)


TASK = Task(
    name="rest",
    settings=Settings,
    codes=CODES,
    plan=plan_run,
    procedure=procedure,
    results=results,
    model=model,
    heaviest=heaviest,
    highlights=highlights,
    sounds=lambda plan: [plan.tone] if plan.tone else [],
)

if __name__ == "__main__":
    launch(TASK.name)
