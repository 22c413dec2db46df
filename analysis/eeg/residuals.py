"""The plot that shows how well a run fits its recording."""

import io
from collections.abc import Sequence
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from analysis.eeg.aligned_run import AlignedRun
from analysis.eeg.photodiode import DisplayLag
from analysis.report.style import BLUE, GREEN, GREY, RED, STYLE


def residual_plot(run: AlignedRun, title: str) -> bytes:
    """Return a PNG of each trigger's distance from the fit, with the display lag below if it was measured."""
    if run.is_simulated:
        title = f"SIMULATED: {title}"
    panel_count = 2 if run.lag else 1
    height_in = 5.4 if run.lag else 3.4
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(8, height_in), layout="constrained")
        panels = figure.subplots(panel_count, sharex=True, squeeze=False)[:, 0]
        figure.suptitle(title, x=0.01, ha="left", color=GREY)
        _draw_residuals(panels[0], run)
        if run.lag:
            _draw_display_lag(panels[1], run.aligned_events, run.lag)
        panels[-1].set_xlabel("Time in the recording (s)")
        picture = io.BytesIO()
        figure.savefig(picture, format="png", dpi=150, metadata={"Software": None})
    return picture.getvalue()


def _draw_residuals(axes: Any, run: AlignedRun) -> None:
    events = run.aligned_events
    half_sample_ms = 500 / run.hz
    axes.axhspan(-half_sample_ms, half_sample_ms, color="#e9edf2", label="within half a sample")
    axes.scatter(events["onset"], events["residual_ms"], s=6, c=BLUE, linewidths=0, label="matched")
    _draw_ticks(axes, "missing", run.missing_events["onset"].tolist(), RED, height=0.97)
    _draw_ticks(axes, "extra", [pulse.onset for pulse in run.extra_pulses], GREEN, height=0.03)
    for stretch in run.stretches[1:]:
        start_s = events.loc[stretch.aligned_events.index, "onset"].min()
        axes.axvline(start_s, color=GREY, linestyle="--", linewidth=0.8)
    limit_ms = 1.3 * max(half_sample_ms, events["residual_ms"].abs().max())
    axes.set(title="Triggers against the fit", ylabel="Residual (ms)", ylim=(-limit_ms, limit_ms))
    axes.legend(ncols=4, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0, columnspacing=1)


def _draw_ticks(axes: Any, name: str, onsets_s: Sequence[float], colour: str, height: float) -> None:
    """Draw a row of ticks, if there are any onsets. `height` is a share of the panel's height."""
    if not onsets_s:
        return
    heights = [height] * len(onsets_s)
    label = f"{name} ({len(onsets_s)})"
    axes.scatter(onsets_s, heights, s=40, c=colour, marker="|", label=label, transform=axes.get_xaxis_transform())


def _draw_display_lag(axes: Any, events: pd.DataFrame, lag: DisplayLag) -> None:
    axes.scatter(events["onset"], events["display_lag_ms"], s=8, c=BLUE, linewidths=0)
    axes.axhline(lag.median_ms, color=GREY, linewidth=0.8)
    title = f"Display lag: median {lag.median_ms:.1f} ms, SD {lag.sd_ms:.1f} ms"
    axes.set(title=title, ylabel="Light after the onset (ms)")
