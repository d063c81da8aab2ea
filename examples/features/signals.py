"""Three signals, heard only as three mixtures, are separated again by ICA.

Usage: python signals.py [FOLDER], which gets the picture and mixtures.csv, for the command line.
"""

import sys
from pathlib import Path

import numpy as np
from scipy import signal

from structpr import features as ft
from structpr.features import plots

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
time = np.linspace(0, 12, 1500)
sources = np.column_stack([np.sin(2 * time), signal.square(3.3 * time), signal.sawtooth(7 * time)])
sources += np.random.default_rng(0).normal(0, 0.04, sources.shape)
mixtures = sources @ [[1, 0.5, 1.5], [1, 2, 1], [1, 1, 2]]

for contrast in ("kurtosis", "moments", "logcosh", "exp", "odd_even"):
    found = ft.ICA(contrast=contrast).fit_transform(mixtures)
    worst = abs(np.corrcoef(sources.T, found.T)[:3, 3:]).max(axis=1).min()
    print(f"{contrast:9} recovers every source with a correlation of at least {worst:.3f}")

plots.plot_sources(ft.ICA().fit(mixtures), mixtures).savefig(folder / "sources.png")
np.savetxt(folder / "mixtures.csv", mixtures, "%.5f", ",", header="left,middle,right", comments="")
