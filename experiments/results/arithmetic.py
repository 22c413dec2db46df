from analysis.arithmetic import TYPICAL_SPEED_RATIO
from analysis.summary import Scored, first_run
from conditions.arithmetic.design import Plan
from conditions.arithmetic.problem import SYMBOLS, Row
from conditions.arithmetic.settings import Settings
from experiments.booth.card import Card, amount, percent
from experiments.task import Run


def results(run: Run[Settings, Row], plan: Plan, scored: Scored) -> Card:
    text, score = run.text, first_run(scored)

    def ms(name: str) -> str:
        return amount(text, score[name], " ms")

    def band(name: str) -> str:
        return text(score[name] or "no_value")

    def interval(effect: str) -> str:
        low, high = score[f"{effect}_low_ms"], score[f"{effect}_high_ms"]
        return text("no_value") if low is None else text("interval_value", low=text.number(low), high=text.number(high))

    ratio = score["speed_ratio"]
    slower = (
        text("ratio" if round(ratio, 1) > 1 else "ratio_not_slower", ratio=text.number(ratio, 1))
        if ratio
        else text("no_value")
    )
    operations = [
        [
            text(name),
            percent(text, score[f"{name}_accuracy_pct"]),
            ms(f"{name}_mean_rt_ms"),
            band(f"{name}_band"),
        ]
        for name in SYMBOLS
        if score[f"{name}_accuracy_pct"] is not None
    ]
    effects = [
        [text(effect), ms(f"{effect}_ms"), interval(effect), band(its_band)]
        for effect, its_band in (("size_effect", "size_band"), ("split_gradient", "split_band"))
    ]
    unsure = score["size_effect_spans_cutoff"] or score["split_gradient_spans_cutoff"]
    return Card(
        title=text(score["headline"] or "results_title"),
        lead=text(f"{score['headline'] or 'no_headline'}_body"),
        tiles=[
            (percent(text, score["accuracy_pct"]), text("accuracy")),
            (ms("mean_rt_ms"), text("mean_time")),
            (ms("small_rt_ms"), text("small_problems")),
            (ms("large_rt_ms"), text("large_problems")),
            (slower, text("ratio_label", typical=text.number(TYPICAL_SPEED_RATIO, 1))),
        ],
        tables=[
            [[text(name) for name in ("operation", "accuracy", "mean_time", "band")], *operations],
            [[text(name) for name in ("effect", "effect_size", "interval", "band")], *effects],
        ],
        notes=[
            text(f"split_{score['split_band']}") if score["split_band"] else "",
            text("unsure") if unsure else "",
            text("note"),
        ],
    )
