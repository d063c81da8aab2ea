"""Line drawings of one structure, told apart by their attributes.

The drawings are synthetic. A chain code cuts each into strokes, grammars/figures.spr parses the
strokes and computes proportions, and a Bayes classifier learns the names from those.
"""

from pathlib import Path

import numpy as np

import structpr
from structpr.primitives import ChainCode, RunLengths
from structpr.relational import CombinedClassifier

GRAMMAR = Path(__file__).parents[2] / "grammars" / "figures.spr"
# The height of each figure's walls against its width, and whether it has a roof.
FIGURES = {
    "bar": (0.3, False),
    "square": (1, False),
    "post": (3, False),
    "cottage": (0.5, True),
    "tower": (2.5, True),
}


def drawing(name, rng):
    """The corners, anticlockwise from the bottom left."""
    proportion, roofed = FIGURES[name]
    half = int(rng.integers(8, 25))
    height = round(2 * half * proportion * rng.uniform(0.8, 1.25))
    gable = [(half, height + half)] * roofed
    return [(0, 0), (2 * half, 0), (2 * half, height), *gable, (0, height), (0, 0)]


def accuracy(seed=0):
    """On 200 drawings, after learning from 100 others."""
    rng, names = np.random.default_rng(seed), list(FIGURES) * 60
    drawings = [drawing(name, rng) for name in names]
    strokes = RunLengths(ChainCode(contour=True)).fit(drawings).describe(drawings)
    combined = CombinedClassifier(structpr.load(GRAMMAR)).fit(strokes[:100], names[:100])
    return combined.score(strokes[100:], names[100:])


if __name__ == "__main__":
    print(f"{accuracy():.1%} of 200 synthetic drawings were named rightly")
