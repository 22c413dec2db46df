from analysis.summary import Scored
from conditions.relational.design import Plan
from conditions.relational.row import Row
from conditions.relational.settings import Settings
from experiments.booth.card import Card
from experiments.results.eucalculia import breakdown, training_card
from experiments.task import Run


def results(run: Run[Settings, Row], plan: Plan, scored: Scored) -> Card:
    text, settings = run.text, run.settings
    header = (text("layer"), text("trials"), text("accuracy"), f"{text('mean_time')} (ms)")
    rows = [(text(f"layer_{layer}"), *cells) for layer, *cells in breakdown(text, scored, "layers")]
    rule = text(
        "window_rule",
        percent=text.number(settings.level_up_pct),
        size=plan.window_size,
        time=settings.level_up_rt_ms,
    )
    return training_card(text, plan, scored, [[header, *rows]], text("window"), rule)
