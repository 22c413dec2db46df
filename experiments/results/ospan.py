from analysis.ospan import SUM_CRITERION_PCT
from analysis.summary import Scored, first_run
from conditions.ospan.design import Plan
from conditions.ospan.row import Row
from conditions.ospan.settings import Settings
from experiments.booth.card import Card, amount, percent
from experiments.task import Run


def results(run: Run[Settings, Row], plan: Plan, scored: Scored) -> Card:
    text, score = run.text, first_run(scored)
    return Card(
        title=text("results_title"),
        lead=text("results_body", chance=round(score["letters_total"] / len(run.settings.letters))),
        tiles=[
            (
                text("in_place_value", right=score["letters_in_place"], total=score["letters_total"]),
                text("in_place"),
            ),
            (amount(text, score["perfect_sets"]), text("perfect_sets")),
            (amount(text, score["longest_perfect_set"]), text("longest")),
            (percent(text, score["sum_accuracy_pct"]), text("sums_right")),
        ],
        warning=text("low_sums", criterion=SUM_CRITERION_PCT) if score["low_sum_accuracy"] else "",
        notes=[text("note_long" if run.settings.personal_deadline else "note_short")],
    )
