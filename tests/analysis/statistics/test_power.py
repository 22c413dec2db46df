"""`numbooth power`, and whether the test keeps its promises."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.power import TTestIndPower

from analysis.statistics.ancova import compare_arms
from tests.analysis.statistics.studies import R, scores, write_study
from tests.helpers import tries

STUDIES = tries(150, 1000)


def promised(cli, *arguments):
    """People per arm, and their power."""
    assert cli("power", *arguments) == (0, "")
    per_arm, power = re.match(r"(\d+) people per arm.* a power of ([\d.]+)%", cli.stdout).groups()
    return int(per_arm), float(power) / 100


def significant(per_arm, effect, correlation, arms, covariates):
    """In how many of the simulated studies."""
    rng, arm, count = np.random.default_rng(per_arm), np.repeat(arms, per_arm), 0
    for _ in range(STUDIES):
        before, noise, *others = rng.normal(size=(2 + covariates, len(arm)))
        after = correlation * before + np.sqrt(1 - correlation**2) * noise + effect * (arm == "training")
        table = pd.DataFrame({"arm": arm, "before": before, "after": after})
        count += compare_arms(table, pd.DataFrame(dict(enumerate(others)), table.index), "waiting")["training"].p < 0.05
    return count


@pytest.mark.parametrize("effect", [0, 0.9])
def test_null_studies_are_significant_one_time_in_twenty_and_an_effect_as_often_as_promised(cli, effect):
    write_study()
    per_arm, power = promised(cli, "--effect", 0.9, "--correlation", 0.7)
    assert "in 3 arms" in cli.stdout
    low, high = stats.binom.interval(0.99, STUDIES, power if effect else 0.05)
    assert low <= significant(per_arm, effect, 0.7, ["training", "games", "waiting"], covariates=2) <= high


@pytest.mark.parametrize(("effect", "correlation"), [(0.5, 0), (0.3, 0.6), (-0.4, 0.8)])
def test_the_sample_is_about_one_more_than_a_t_test_needs_for_the_residual_effect(cli, effect, correlation):
    residual = abs(effect) / np.sqrt(1 - correlation**2)
    needed = TTestIndPower().solve_power(residual, alpha=0.01, power=0.9)
    flags = ("--effect", effect, "--correlation", correlation, "--alpha", 0.01, "--power", 0.9, "--dropout-pct", 20)
    per_arm, power = promised(cli, *flags)
    assert (needed < per_arm < needed + 2, 0.9 <= power < 0.91) == (True, True)
    assert f"enrol {np.ceil(per_arm * 1.25):.0f} per arm" in cli.stdout


def test_a_pilot_supplies_what_is_not_given(cli):
    write_study()
    people = scores().dropna(subset=["mean_rt_ms_pre", "mean_rt_ms_post"])
    pooled = sum(
        (len(own) - 1) * np.cov(own["mean_rt_ms_pre"], own["mean_rt_ms_post"]) for _, own in people.groupby("arm")
    )
    r = pooled[0, 1] / np.sqrt(pooled[0, 0] * pooled[1, 1])
    from_pilot = promised(cli, "--pilot", "data", "--effect", 0.3)
    assert f"a correlation of {r:.2f}" in cli.stdout
    assert from_pilot == promised(cli, "--effect", 0.3 * np.sqrt(pooled[0, 0] / pooled[1, 1]), "--correlation", r)
    promised(cli, "--pilot", "data")
    with_covariates = pd.read_csv(R / "contrasts.csv").query("primary == 1")["hedges_g"].item()
    assert float(re.search(r"an effect of ([\d.]+)", cli.stdout)[1]) == pytest.approx(-with_covariates, abs=0.15)
    assert "A pilot's effect is rough" in cli.stdout


def test_model_participants_never_do(cli):
    write_study(simulated=1)
    for more in ((), ("--effect", 0.5), ("--correlation", 0.5)):
        status, said = cli("power", "--pilot", "data", *more)
        assert (status, "These data are simulated" in said, cli.stdout) == (2, True, "")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "Give --effect"),
        ("--effect 0.5", "and --correlation"),
        ("--effect 50 --correlation 0.5", "divide a difference"),
        ("--effect nan --correlation 0.5", "--effect cannot be nan"),
        ("--effect 0.5 --correlation 1", "between −1 and 1"),
        ("--effect 0.5 --correlation 0.5 --power 80", "such as 0.8"),
        ("--effect 0.5 --correlation 0.5 --dropout-pct 0.2", "a percentage"),
        ("--effect 0.001 --correlation 0.5", "needs over 100,000"),
        ("--effect 0.5 --correlation 0.5 --pilot data", "would not be used"),
        ("--pilot data", "names the primary outcome"),
    ],
)
def test_what_gives_no_answer_is_refused(cli, flags, message):
    status, said = cli("power", *flags.split())
    assert (status, message in said) == (2, True), said
