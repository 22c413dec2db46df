"""The kinds of step that a visit has, and what each kind needs.

Code that treats steps differently asks the kind for the one need that concerns it, such as `sends_triggers`.
A new kind of step is then one more `StepKind` here.
"""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class StepKind:
    """How a kind of step is presented and scored.

    Attributes:
        activity: What the live view is told that the participant is doing.
        sends_triggers: Its screens, answers and pauses send codes, so its runs can be found in an EEG recording.
        logs_presses: Each key press gets a row in events.csv. A form's presses would spell out what was typed.
        pauses_within_trials: The pause key works between any two screens, and need not wait for the trial to end.
        has_reaction_times: How fast the answers came is data, so it is averaged and checked.
        measures_performance: It tests the participant. It can be imported, shown in a handout, or be an outcome.
        has_result_screen: The study's `show_results` applies to it.
        needs_rest_before: The study's `rest_s` comes between two steps of such a kind.
        is_counterbalanced: It changes places with other such steps from one participant to the next.
    """

    activity: str
    sends_triggers: bool
    logs_presses: bool
    pauses_within_trials: bool
    has_reaction_times: bool
    measures_performance: bool
    has_result_screen: bool
    needs_rest_before: bool
    is_counterbalanced: bool


TASK_STEP = StepKind(
    activity="trials",
    sends_triggers=True,
    logs_presses=True,
    pauses_within_trials=False,
    has_reaction_times=True,
    measures_performance=True,
    has_result_screen=True,
    needs_rest_before=True,
    is_counterbalanced=True,
)

# A page, a consent form or a questionnaire.
FORM_STEP = StepKind(
    activity="form",
    sends_triggers=False,
    logs_presses=False,
    pauses_within_trials=True,
    has_reaction_times=False,
    measures_performance=False,
    has_result_screen=False,
    needs_rest_before=False,
    is_counterbalanced=False,
)
