"""From the BIDS dataset to a difference wave:  python difference_wave.py dataset

A starting point. Add your own reference, bad channels and artefact correction before you trust its numbers.
"""

import sys
from pathlib import Path

import mne
import mne_bids
import numpy
import pandas

COLUMN, FIRST, SECOND = "relatedness", "unrelated", "related"  # The wave is FIRST minus SECOND.
WINDOW_S = (0.3, 0.5)
BAND_HZ = (0.1, 30)
REJECT_VOLTS = 200e-6

mne.set_log_level("ERROR")
dataset, waves, means, is_simulated = Path(sys.argv[1] if len(sys.argv) > 1 else "dataset"), [], [], False
found = mne_bids.find_matching_paths(dataset, tasks="arithmetic", suffixes="eeg", extensions=[".vhdr", ".bdf", ".edf"])
for subject in sorted({path.subject for path in found}):
    runs = []
    for path in (path for path in found if path.subject == subject):
        raw = mne_bids.read_raw_bids(path).load_data().pick("eeg").filter(*BAND_HZ)
        table = pandas.read_csv(path.copy().update(suffix="events", extension=".tsv").fpath, sep="\t")
        table = table.query("event == 'stimulus' and phase == 'test' and correct == 1")
        is_simulated |= bool(table["simulated"].any())
        # With a photodiode, time counts from the light on the screen and not from the trigger.
        samples = table.get("corrected_sample", table["sample"]) + raw.first_samp
        events = numpy.column_stack([samples, 0 * samples, table["value"]]).astype(int)
        runs.append(mne.Epochs(raw, events, tmin=-0.2, tmax=0.8, metadata=table, reject={"eeg": REJECT_VOLTS}))
    epochs = mne.concatenate_epochs(runs)
    counts = {level: int((epochs.metadata[COLUMN] == level).sum()) for level in (FIRST, SECOND)}
    if not all(counts.values()):
        print(f"sub-{subject} is left out, with too few clean trials: {counts}")
        continue
    waves.append(mne.combine_evoked([epochs[f"{COLUMN} == '{level}'"].average() for level in counts], [1, -1]))
    microvolts = 1e6 * waves[-1].copy().crop(*WINDOW_S).data.mean(axis=1)
    means.append({"subject": subject, **counts, **dict(zip(epochs.ch_names, microvolts, strict=True))})
if not waves:
    sys.exit(
        f"{dataset} has no usable EEG of the arithmetic task. Make it with: numbooth bids data --eeg eeg --out dataset"
    )

title = f"{'SIMULATED: ' if is_simulated else ''}{FIRST} minus {SECOND}, n = {len(waves)}"
grand = mne.grand_average(waves)
grand.comment = title
grand.save("difference-ave.fif", overwrite=True)
figure = grand.plot(show=False, highlight=WINDOW_S, spatial_colors=False, selectable=False)
figure.axes[0].set_title(title)
figure.savefig("difference.png", dpi=200)
amplitudes = pandas.DataFrame(means).assign(simulated=int(is_simulated)).round(3)
amplitudes.to_csv("difference.csv", index=False, encoding="utf-8")
print(
    f"{title}. Trials, and mean microvolts from {WINDOW_S[0]} to {WINDOW_S[1]} s:",
    amplitudes.to_string(index=False),
    sep="\n",
)
print("Wrote difference.csv, difference.png and difference-ave.fif.")
