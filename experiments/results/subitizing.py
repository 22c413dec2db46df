from analysis.summary import Scored
from conditions.subitizing.design import Plan
from conditions.subitizing.row import Row
from conditions.subitizing.settings import Settings
from experiments.booth.card import Card
from experiments.results.eucalculia import breakdown, training_card
from experiments.task import Run

VALUES_PER_TABLE = 10


def results(run: Run[Settings, Row], plan: Plan, scored: Scored) -> Card:
    text = run.text
    names = (text("value"), text("trials"), text("accuracy"), f"{text('mean_time')} (ms)")
    columns = [(str(value), *cells) for value, *cells in breakdown(text, scored, "values")]
    tables = [
        list(zip(names, *columns[start : start + VALUES_PER_TABLE], strict=True))
        for start in range(0, len(columns), VALUES_PER_TABLE)
    ]
    return training_card(text, plan, scored, tables, text("mastered"))
