"""The decision rules, from scores of shape (samples, classes) to one class a sample.

Strings and feature vectors share them. A NaN score means that it could not be found within
the budget, and makes the decision `unknown` wherever it might have mattered.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from structpr.core.arrays import Array, Bools, Floats, spread

STATUSES = ("ok", "tie", "rejected", "unknown", "absent")
OK, TIE, REJECTED, UNKNOWN, ABSENT = range(5)

# Scores this close, relative to their size, differ by rounding alone.
TOLERANCE = 1e-12


@dataclass(frozen=True)
class Decisions:
    """One decision a sample."""

    winner: Array  # index of the class, or -1
    status: Array  # index into STATUSES
    score: Floats  # NaN where there is no winner
    tied: Bools  # (samples of status TIE, classes): which classes share the first place

    @staticmethod
    def join(parts: Sequence[Decisions]) -> Decisions:
        """The decisions of consecutive chunks as one."""
        columns = zip(*((p.winner, p.status, p.score, p.tied) for p in parts), strict=True)
        return parts[0] if len(parts) == 1 else Decisions(*map(np.concatenate, columns))

    def spread(self, present: Bools) -> Decisions:
        """With an `absent` row wherever `present` is false. These decisions are of the others."""
        return Decisions(
            spread(self.winner, present, -1),
            spread(self.status, present, ABSENT),
            spread(self.score, present, np.nan),
            self.tied,
        )


def matched(winner: Array, n_classes: int) -> Decisions:
    """Exact decisions whose winners are known already, as from a Moore machine."""
    found = winner >= 0
    status = np.where(found, np.uint8(OK), np.uint8(REJECTED))
    return Decisions(winner, status, np.where(found, 1.0, np.nan), np.zeros((0, n_classes), bool))


def exact(accepted: Array) -> Decisions:
    """The first class that accepts. Scores are 1, 0 or NaN."""
    first = (accepted != 0).argmax(axis=1)
    verdict = accepted[np.arange(len(first)), first]
    decisions = matched(np.where(verdict == 1, first, -1), accepted.shape[1])
    decisions.status[np.isnan(verdict)] = UNKNOWN
    return decisions


def nearest(distances: Floats, limits: Floats | float = np.inf) -> Decisions:
    """The least distance among the classes that lie within their limit."""
    beyond = distances > np.multiply(limits, 1 + TOLERANCE)
    return _least(np.where(beyond, np.inf, distances), distances)


def fuzzy(grades: Floats) -> Decisions:
    """The greatest grade above 0."""
    return _least(np.where(grades == 0, np.inf, -grades), grades)


def posteriors(log_likelihoods: Floats, priors: Floats) -> Floats:
    """P(class | sample); a row of zeros where no class can produce the sample."""
    with np.errstate(divide="ignore"):
        joint = log_likelihoods + np.log(priors)
    peak = joint.max(axis=1, keepdims=True)
    shares = np.exp(joint - np.where(np.isneginf(peak), 0, peak))
    normalised: Floats = shares / np.maximum(shares.sum(axis=1, keepdims=True), 1)
    return normalised


def bayes(
    log_likelihoods: Floats, priors: Floats, loss: Floats | None = None, min_posterior: float = 0
) -> Decisions:
    """The least expected loss, where `loss[truth, decided]` defaults to 1 for each error.

    The score is the winner's posterior, and a winner below `min_posterior` is rejected.
    """
    posterior = posteriors(log_likelihoods, priors)
    # einsum, unlike BLAS, adds in one order whatever the number of rows.
    risk = -posterior if loss is None else np.einsum("st,td->sd", posterior, loss)
    risk[np.isneginf(log_likelihoods) | (priors == 0)] = np.inf
    return _least(risk, posterior, min_posterior * (1 - TOLERANCE))


def _least(badness: Floats, scores: Floats, min_score: float = -np.inf) -> Decisions:
    """The first class of least finite badness, reported with its entry of `scores`."""
    least = badness.min(axis=1, keepdims=True)
    with np.errstate(invalid="ignore"):
        best = badness <= least + np.abs(least) * TOLERANCE
    winner = best.argmax(axis=1)
    score = scores[np.arange(len(winner)), winner]
    status = (best.sum(axis=1) > 1).astype(np.uint8)
    status[np.isposinf(least[:, 0]) | (score < min_score)] = REJECTED
    status[np.isnan(least[:, 0])] = UNKNOWN
    decided = status < REJECTED
    return Decisions(
        np.where(decided, winner, -1), status, np.where(decided, score, np.nan), best[status == TIE]
    )
