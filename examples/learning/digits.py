"""Handwritten digits as chain codes of their outlines: python digits.py [MODEL.spr]"""

import sys

from scipy.ndimage import zoom
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from structpr.learn import ClassScores, LeftToRight, NearestEtalons
from structpr.primitives import ChainCode

digits = load_digits()
# Eight pixels a side give a very short outline, so enlarge the images first.
images, labels = zoom(digits.images, (1, 2, 2), order=1), digits.target
train, test = slice(1000), slice(1000, None)

encoder = ChainCode(threshold=6).fit(images[train])
print(f"The outline of a {labels[2]}: {encoder.transform(images[2:3])[0]}")

automata = make_pipeline(encoder, LeftToRight())
pipelines = {
    "left-to-right automata": automata,
    "nearest etalons, learnt costs": make_pipeline(encoder, NearestEtalons("auto", costs="learn")),
    "distances as features": make_pipeline(
        encoder, ClassScores(NearestEtalons()), StandardScaler(), LogisticRegression()
    ),
}
for name, pipeline in pipelines.items():
    accuracy = pipeline.fit(images[train], labels[train]).score(images[test], labels[test])
    print(f"{name}: accuracy {accuracy:.3f}")

if len(sys.argv) > 1:
    automata[-1].save(sys.argv[1])
