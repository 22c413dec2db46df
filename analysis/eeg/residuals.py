"""The plot that shows how well a run fits its recording."""

import io

import matplotlib
from matplotlib.figure import Figure

from analysis.eeg.aligned_run import AlignedRun
from analysis.report.style import COLOURS, STYLE

BLUE, RED, GREEN, GREY = COLOURS[0], COLOURS[1], COLOURS[2], COLOURS[-1]


def residual_plot(run: AlignedRun, title: str) -> bytes:
    """As PNG."""
    placed, half_sample_ms = run.aligned_events, 500 / run.parts[0].recording.hz
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(8, 5.4 if run.lag else 3.4), layout="constrained")
        panels = figure.subplots(2 if run.lag else 1, sharex=True, squeeze=False)[:, 0]
        figure.suptitle(f"SIMULATED: {title}" if placed["simulated"].any() else title, x=0.01, ha="left", color=GREY)
        axes = panels[0]
        axes.axhspan(-half_sample_ms, half_sample_ms, color="#e9edf2", label="within half a sample")
        axes.scatter(placed["onset"], placed["residual_ms"], 6, BLUE, linewidths=0, label="matched")
        marks = (
            ("missing", run.missing["onset"], RED, 0.97),
            ("extra", [one["onset"] for one in run.extra], GREEN, 0.03),
        )
        for name, onsets, colour, height in marks:
            if len(onsets):
                style = {"marker": "|", "label": f"{name} ({len(onsets)})", "transform": axes.get_xaxis_transform()}
                axes.scatter(onsets, [height] * len(onsets), 40, colour, **style)
        for _, rows in [stretch for part in run.parts for stretch in part.stretches][1:]:
            axes.axvline(placed.loc[rows.index, "onset"].min(), color=GREY, linestyle="--", linewidth=0.8)
        reach_ms = 1.3 * max(half_sample_ms, placed["residual_ms"].abs().max())
        axes.set(title="Triggers against the fit", ylabel="Residual (ms)", ylim=(-reach_ms, reach_ms))
        axes.legend(ncols=4, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0, columnspacing=1)
        if run.lag:
            panels[1].scatter(placed["onset"], placed["display_lag_ms"], 8, BLUE, linewidths=0)
            panels[1].axhline(run.lag.median_ms, color=GREY, linewidth=0.8)
            figures = f"median {run.lag.median_ms:.1f} ms, SD {run.lag.sd_ms:.1f} ms"
            panels[1].set(title=f"Display lag: {figures}", ylabel="Light after the onset (ms)")
        panels[-1].set_xlabel("Time in the recording (s)")
        picture = io.BytesIO()
        figure.savefig(picture, format="png", dpi=150, metadata={"Software": None})
    return picture.getvalue()
