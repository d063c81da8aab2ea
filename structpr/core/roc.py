"""Receiver operating characteristics, and the areas under them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from structpr.core.arrays import Array, Bools, Floats

_CURVE_STEP = 1 / 250  # a drawn curve needs no closer points


@dataclass(frozen=True)
class Curve:
    """A receiver operating characteristic: one class against the rest, at every threshold."""

    false_rates: Floats
    true_rates: Floats

    @staticmethod
    def of(scores: Floats, members: Bools) -> Curve | None:
        """From a score that is higher for members; None unless there are samples of both kinds.

        >>> Curve.of(np.array([0.1, 0.4, 0.35, 0.8]), np.array([0, 0, 1, 1], bool)).area
        0.75
        """
        if members.all() or not members.any():
            return None
        places = np.unique(-np.where(np.isnan(scores), -np.inf, scores), return_inverse=True)[1]
        false, true = (
            np.append(0, np.bincount(places, kind).cumsum()) for kind in (~members, members)
        )
        return Curve(false / false[-1], true / true[-1])

    @property
    def area(self) -> float:
        return float(np.trapezoid(self.true_rates, self.false_rates))

    def points(self) -> list[list[float]]:
        """Enough of the curve to draw it, with both ends of every long stretch."""
        crossed = np.diff((self.false_rates + self.true_rates) // _CURVE_STEP) > 0
        kept = np.append(True, crossed) | np.append(crossed, True)
        return list(np.column_stack([self.false_rates, self.true_rates])[kept].round(4).tolist())


def leads(merits: Floats) -> Floats:
    """How far each class is ahead of its best rival, which can be compared between samples.

    >>> leads(np.array([[1.0, 5.0, 3.0]])).tolist()
    [[-4.0, 2.0, -2.0]]
    """
    if merits.shape[1] == 1:
        return merits
    second, best = np.sort(merits, axis=1)[:, -2:].T[:, :, None]
    rival = np.where(merits == best, second, best)
    return np.asarray(np.subtract(merits, rival, np.zeros(merits.shape), where=merits != rival))


def class_curves(scores: Floats, actual: Array) -> list[Curve | None]:
    """A curve for each column of `scores`, whose members are the rows with its number in `actual`.

    The posteriors of two classes give one curve and its mirror image. Both come from the second
    column, as in scikit-learn, since rounding near 1 makes the two columns tie in different rows.
    """
    columns = list(scores.T)
    if len(columns) == 2 and np.isin(actual, (0, 1)).all() and _are_posteriors(scores):
        columns[0] = -columns[1]
    return [Curve.of(column, actual == code) for code, column in enumerate(columns)]


def _are_posteriors(scores: Floats) -> bool:
    """Whether each row sums to 1, or is all 0 as a rejected sample's is."""
    if not (scores >= 0).all():
        return False
    totals = scores.sum(axis=1)
    return bool((np.isclose(totals, 1) | (totals == 0)).all())
