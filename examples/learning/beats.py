"""From a signal to a grammar of its beats: python beats.py [MODEL.spr]

The signals are simulated: each patient has normal beats, and wide ones that lack the first wave.
"""

import sys

import numpy as np
from scipy.signal import find_peaks
from sklearn.pipeline import make_pipeline

import structpr
from structpr.learn import KTestable, cross_validate
from structpr.primitives import RunLengths, Slope, encoder_of

# The place, width and height of each wave, in samples from the beat's peak.
WAVES = {
    "normal": [(-20, 3, 0.25), (0, 1.5, 1), (4, 1.5, -0.25), (26, 5, 0.3)],
    "wide": [(0, 5, 1), (22, 6, -0.4)],
}
rng = np.random.default_rng(0)


def record(kinds):
    """One patient's signal, with a beat every 100 samples or so."""
    time, pace = np.arange(100 * len(kinds) + 100), rng.uniform(0.85, 1.15)
    signal = rng.normal(0, 0.01, len(time))
    for count, kind in enumerate(kinds, 1):
        peak = 100 * count + rng.integers(-5, 5)
        for place, width, height in WAVES[kind]:
            signal += height * np.exp(-(((time - peak - place * pace) / width / pace) ** 2) / 2)
    return signal


beats, labels, patients = [], [], []
for patient in range(10):
    kinds = rng.choice(list(WAVES), 20, p=[0.75, 0.25])
    signal = record(kinds)
    peaks, _ = find_peaks(signal, height=0.7, distance=50)
    for peak, kind in zip(peaks, kinds, strict=True):
        beats.append(signal[peak - 35 : peak + 45])
        labels.append(kind)
        patients.append(patient)

pipeline = make_pipeline(RunLengths(Slope(dead_band=0.015, step=3)), KTestable(3))
result = cross_validate(pipeline, beats, labels, groups=patients)
print(f"Accuracy on patients that were held out: {result.accuracy:.3f}")

pipeline.fit(beats, labels)
(first,) = pipeline[0].describe(beats[:1])
print(f"The first beat, which is {labels[0]}:")
for start, (symbol, attributes) in zip(first.starts, first, strict=True):
    print(f"  {symbol} from sample {start}, height {attributes['height']:+.2f}")

# The text is the whole model, encoder and all.
model = structpr.loads(pipeline[-1].model_.dumps())
print("Read back, the model says:", model.predict(encoder_of(model).transform(beats[:1]))[0])
if len(sys.argv) > 1:
    model.save(sys.argv[1])
