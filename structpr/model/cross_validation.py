"""Cross-validation of the etalons that a model lists."""

from dataclasses import replace
from typing import Unpack

import numpy as np

from structpr.core.arrays import Array
from structpr.core.errors import InputError
from structpr.core.folds import deal, numbered
from structpr.core.record_errors import named, renumbered
from structpr.model.assessment import Settings, verdicts_of
from structpr.model.evaluation import Evaluation, Verdicts, assess_folds
from structpr.model.model import Model


def cross_validate_etalons(
    model: Model, count: int, seed: int, n_worst: int, **settings: Unpack[Settings]
) -> Evaluation:
    """Each of the model's own etalons, decided by those of the other folds."""
    file = model.specification
    if not all(each.body.etalons for each in file.classes):
        raise InputError("--folds takes labelled strings, or a grammar with only etalons")
    texts = [text for each in file.classes for text in each.body.etalons]
    if len(texts) < 2:
        raise InputError("cross-validation needs at least two etalons")
    sizes = {each.name: len(each.body.etalons) for each in file.classes}
    codes = np.repeat(np.arange(len(sizes)), list(sizes.values()))
    ids = [f"{name} #{at + 1}" for name, size in sizes.items() for at in range(size)]

    def judge(train: Array, test: Array) -> Verdicts:
        classes = []
        for code, each in enumerate(file.classes):
            if kept := [texts[row] for row in train[codes[train] == code]]:
                classes.append(replace(each, body=each.body.listing(kept)))
        rest = Model(replace(file, classes=tuple(classes)), model.thresholds)
        with named(lambda row: f"the etalon {ids[row]}"), renumbered(test.__getitem__):
            return verdicts_of(rest, [texts[row] for row in test], **settings)

    copies = numbered(file.domain.key(text, file.alphabet) for text in texts)
    truth = [model.classes[code] for code in codes]
    return assess_folds(truth, deal(codes, copies, count, seed), judge, ids, n_worst)
