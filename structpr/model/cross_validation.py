"""Cross-validation of the etalons that a model lists."""

from dataclasses import replace
from typing import Any

import numpy as np

from structpr.core.errors import InputError
from structpr.core.folds import deal, numbered
from structpr.core.record_errors import named, renumbered
from structpr.model.assessment import Assessment
from structpr.model.evaluation import Evaluation
from structpr.model.model import Model


def cross_validate_etalons(
    model: Model, count: int, seed: int, n_worst: int, **settings: Any
) -> Evaluation:
    """Each of the model's own etalons, decided by those of the other folds."""
    file = model.specification
    bodies = [each.body for each in file.classes if each.body.etalons]
    if len(bodies) < len(model):
        raise InputError("--folds takes labelled strings, or a grammar with only etalons")
    texts = [text for body in bodies for text in body.etalons]
    codes = np.repeat(np.arange(len(bodies)), [len(body.etalons) for body in bodies])
    if len(texts) < 2:
        raise InputError("cross-validation needs at least two etalons")
    ids = [
        f"{n} #{k + 1}" for n, b in zip(model, bodies, strict=True) for k in range(len(b.etalons))
    ]
    copies = numbered(file.domain.key(text, file.alphabet) for text in texts)
    folds = deal(codes, copies, count, seed)
    assessment = Assessment([model.classes[code] for code in codes], ids)
    for train, rows in folds.splits():
        kept = (train[codes[train] == code] for code in range(len(bodies)))
        classes = (
            replace(each, body=each.body.listing([texts[row] for row in rows]))
            for each, rows in zip(file.classes, kept, strict=True)
            if len(rows)
        )
        rest = Model(replace(file, classes=tuple(classes)))
        with named(lambda row: f"the etalon {ids[row]}"), renumbered(rows.__getitem__):
            assessment.add(rest, [texts[row] for row in rows], rows, **settings)
    return assessment.evaluation(n_worst, folds.numbers)
