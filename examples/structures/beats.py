"""Rhythm classes of an ECG by an attributed grammar, grammars/rhythms.spr.

Usage: python examples/structures/beats.py [RECORD]

Without an argument the signal is synthetic: this script makes it. RECORD is a WFDB record with
annotated beats, without its extension, such as record 100 of MIT-BIH; that needs `wfdb`.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

import structpr
from structpr.relational import AttributedString

GRAMMAR = Path(__file__).parents[2] / "grammars" / "rhythms.spr"
HISTORY = 8  # beats that are shown to the grammar before the one in question
CLASSES = {"N": "normal", "A": "atrial", "V": "ventricular"}


def synthetic(n_beats=300, rate=360, seed=0):
    """A signal of Gaussian waves, its beats' samples, their classes, and its samples a second."""
    rng = np.random.default_rng(seed)
    kinds = ["N"] * n_beats
    for at in range(12, n_beats - 2, 13):
        kinds[at] = rng.choice(["A", "V"])
    early = np.array(kinds) != "N"
    times = np.cumsum(np.where(early, 0.56, 0.8) * rng.uniform(0.96, 1.04, n_beats))
    clock = np.arange(int((times[-1] + 1) * rate)) / rate
    signal = 0.1 * np.sin(clock) + rng.normal(0, 0.01, len(clock))
    usual = [(-0.16, 0.12, 0.025), (0, 1.2, 0.01), (0.03, -0.2, 0.008), (0.25, 0.25, 0.045)]
    for time, kind in zip(times, kinds, strict=True):
        for delay, height, width in [(0, -1.8, 0.028), (0.22, 0.6, 0.06)] if kind == "V" else usual:
            signal += height * np.exp(-0.5 * ((clock - time - delay) / width) ** 2)
    return signal, np.round(times * rate).astype(int), kinds, rate


def recorded(path):
    """The same of a WFDB record's first lead."""
    import wfdb

    record = wfdb.read_record(path, layout="uniform")
    notes = wfdb.read_annotations(path, annotator="atr")
    beats = [at for at, kind in enumerate(notes.symbol) if kind in CLASSES]
    return (
        record.signals.values[:, 0],
        notes.sample[beats],
        [notes.symbol[at] for at in beats],
        record.metadata.fs,
    )


def beat_strings(signal, beats, rate):
    """For each beat from the third on, the string of it and of those before it."""
    intervals, widths = np.diff(beats), []
    for beat, interval in zip(beats[1:], intervals, strict=True):
        first = max(0, beat - interval // 2)
        around = signal[first : beat + interval // 2]
        swing = np.abs(around - np.median(around))
        low = np.append(
            np.flatnonzero(swing < swing[beat - first] / 2) + first, [first, len(signal)]
        )
        widths.append(low[low > beat].min() - low[low < beat].max() - 1)
    columns = {"interval": intervals / rate, "width": np.array(widths) / rate}
    windows = (slice(max(0, at - HISTORY), at + 1) for at in range(1, len(intervals)))
    return [
        AttributedString("R" * (w.stop - w.start), {name: x[w] for name, x in columns.items()})
        for w in windows
    ]


def outcomes(signal, beats, kinds, rate):
    """How often each true class was given each class."""
    decided = structpr.load(GRAMMAR).predict(beat_strings(signal, beats, rate))
    return Counter(zip(map(CLASSES.get, kinds[2:]), decided, strict=True))


if __name__ == "__main__":
    print(sys.argv[1] if sys.argv[1:] else "A synthetic signal")
    data = recorded(sys.argv[1]) if sys.argv[1:] else synthetic()
    for (truth, decided), count in sorted(outcomes(*data).items()):
        print(f"{count:5} {truth} beats were called {decided}")
