"""The perceptron's training, sample by sample or in batches."""

import numpy as np

from structpr.kernels.features.vector_pairs import multiply_add
from structpr.kernels.jit import Array, helper, kernel
from structpr.kernels.lanes import Ring, load, splat, store, width


@helper
def _score(ring: Ring, rows: Array, i: int, weights: Array, r: int, scratch: Array) -> float:
    size = rows.shape[1]
    total = splat(ring, 0)
    for f in range(0, size, width(ring)):
        x = load(ring, rows, i * size + f)
        w = load(ring, weights, r * size + f)
        total = multiply_add(x, w, total)
    store(ring, scratch, 0, total)
    return float((scratch[0] + scratch[1]) + (scratch[2] + scratch[3]))


@helper
def _move(ring: Ring, rows: Array, i: int, weights: Array, r: int, step: float) -> None:
    size = rows.shape[1]
    for f in range(0, size, width(ring)):
        x = load(ring, rows, i * size + f)
        w = load(ring, weights, r * size + f)
        store(ring, weights, r * size + f, multiply_add(x, splat(ring, step), w))


@kernel
def perceptron_pass(
    ring: Ring, rows: Array, labels: Array, weights: Array, updated: Array, step: float
) -> int:
    """Count the rows that `weights` gets wrong, and for each correct `updated`.

    With `updated` being `weights` this learns sample by sample, with a copy it makes one batch
    step, and with a step of 0 it only counts. A wrong row is added to its class, and taken in
    equal parts from the rivals that score as high. One weight vector alone is positive for class
    0. The ring has four lanes, and rows and weights are padded to a multiple of that.
    """
    n_classes = len(weights)
    wrong = 0
    scores = np.empty(n_classes)
    scratch = np.empty(4)
    for i in range(len(rows)):
        truth = labels[i]
        rivals = 0
        for r in range(n_classes):
            scores[r] = _score(ring, rows, i, weights, r, scratch)
        if n_classes == 1:
            sign = 1 - 2 * truth
            missed = sign * scores[0] <= 0
            wrong += missed
            if step != 0 and missed:
                _move(ring, rows, i, updated, 0, sign * step)
            continue
        for r in range(n_classes):
            rivals += scores[r] >= scores[truth]
        wrong += rivals > 1
        if step != 0 and rivals > 1:
            for r in range(n_classes):
                if scores[r] >= scores[truth]:
                    _move(ring, rows, i, updated, r, step if r == truth else -step / (rivals - 1))
    return wrong
