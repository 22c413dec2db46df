"""Rest: sit still while the EEG is recorded.

The participant rests in timed blocks, and presses nothing during them. A page before each block says what to do. With
open eyes they look at a cross. With closed eyes they wait for a tone, or in a run without the tone, for the operator.
A few seconds to settle come before each block, and trigger codes mark its start and its end.
"""

from conditions.rest.design import TONE_HZ, TONE_MS, Plan
from conditions.rest.row import Row
from conditions.rest.settings import Settings
from conditions.speech.sounds import make_tone
from experiments.booth.booth import Booth
from experiments.booth.screens import Choices, Text, timed
from experiments.cli import launch
from experiments.support.rest import fixation_cross, heaviest, highlights, model, results
from experiments.task import Run, Task

CODES = {"eyes_open": 91, "eyes_closed": 92, "block_end": 93}
ENDING_MS = 1000
NO_KEYS: Choices[str] = Choices(())


def procedure(booth: Booth, run: Run[Settings, Row], plan: Plan) -> None:
    """Give the instructions, and then each block with its own page."""
    booth.page(run.text("title"), run.text("instructions"))
    while len(run.saved) < len(plan.blocks):
        eyes = plan.blocks[len(run.saved)]
        is_ended_by_operator = eyes == "closed" and not plan.tone
        instructions = run.text("closed_body_without_tone" if is_ended_by_operator else f"{eyes}_body")
        booth.page(run.text(f"{eyes}_title"), instructions)
        # A block that loses the focus is given up, and the loop offers it again.
        with booth.voiding():
            run_block(booth, run, plan, eyes)


def run_block(booth: Booth, run: Run[Settings, Row], plan: Plan, eyes: str) -> None:
    """Let the participant settle and rest, end the block, and record how long the rest lasted."""
    settings = run.settings
    cross = fixation_cross(booth.stimulus_size)
    start_code = booth.code(f"eyes_{eyes}")
    end_code = booth.code("block_end")
    if eyes == "closed":
        close_now = Text(run.text("close_now"), size=0.04)
        open_now = Text(run.text("open_now"), size=0.04)
        settling = timed("settle", close_now, ms=settings.settle_ms)
        ending = timed("block_end", open_now, ms=ENDING_MS, trigger=end_code, sound=plan.tone)
    else:
        settling = timed("settle", cross, ms=settings.settle_ms)
        ending = timed("block_end", ms=ENDING_MS, trigger=end_code)
    resting = timed("stimulus", cross, ms=1000 * settings.block_s, trigger=start_code, listen=True)

    # No key can answer. The block is asked, and not just shown, because the answer has the times that the row needs.
    answer = booth.ask(settling, resting, ending, choices=NO_KEYS, expected=None, about=eyes)
    rested_ms, _ = answer.exposure("stimulus")
    booth.record(Row(eyes=eyes, rested_s=rested_ms / 1000), answer)


def plan_run(run: Run[Settings, Row]) -> Plan:
    """List the blocks, and make the tone if any block needs it."""
    needs_tone = run.settings.tone and "closed" in run.settings.eyes
    return Plan(blocks=run.settings.eyes, tone=make_tone(TONE_HZ, TONE_MS) if needs_tone else None)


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
