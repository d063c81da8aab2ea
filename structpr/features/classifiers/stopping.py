"""Reed's sequential test on log likelihoods. For two classes it is Wald's."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from structpr.core.arrays import Array, Bools, Floats

# A ratio this close to its bound has reached it.
_SLACK = 1e-12


@dataclass(frozen=True)
class SequentialTest:
    """Drops a class when its likelihood over the geometric mean of the remaining classes falls to
    (1 - P_rr) / (Π_s (1 - P_rs))^(1/R), with P_rs = P(decide r | s) and R classes remaining."""

    log_spares: Floats  # [r, s] = ln(1 - P_rs)
    tapers: Floats | None  # the exponent with which each class's log bound shrinks to 0
    n_steps: int

    def ratios(self, logs: Floats, alive: Bools, step: int) -> tuple[Floats, Floats]:
        """Each class's log ratio and log bound after `step` features, counted from 1."""
        count = alive.sum(axis=1, keepdims=True)
        ratios = logs - np.where(alive, logs, 0).sum(axis=1, keepdims=True) / count
        bounds = np.diag(self.log_spares) - np.einsum("ns,rs->nr", alive, self.log_spares) / count
        if self.tapers is not None:
            bounds *= (1 - step / self.n_steps) ** self.tapers
        return ratios, bounds

    def drop_worst(self, logs: Floats, alive: Bools, step: int) -> Bools:
        """The classes left without the one farthest below its bound. Classes that are equally far
        go together, unless no others remain."""
        ratios, bounds = self.ratios(logs, alive, step)
        room = np.where(alive, ratios - bounds, np.inf)
        least = room.min(axis=1, keepdims=True)
        left = alive & (room > least + _SLACK)
        return np.where((least <= _SLACK) & left.any(axis=1, keepdims=True), left, alive)

    def drop(self, logs: Floats, alive: Bools, step: int) -> Bools:
        """The classes that remain, with the ratios recomputed after each one that goes."""
        alive = alive & (logs > -np.inf)
        rows = np.flatnonzero(alive.sum(axis=1) > 1)
        while len(rows):
            before = alive[rows]
            alive[rows] = left = self.drop_worst(logs[rows], before, step)
            rows = rows[(left != before).any(axis=1) & (left.sum(axis=1) > 1)]
        return alive

    def run(
        self, evidence: Callable[[Array, int], Floats], n_rows: int
    ) -> tuple[Floats, Bools, Array]:
        """Each row's log likelihoods and remaining classes when it stops, and its steps.

        `evidence(rows, step)` is the log likelihood of that step's feature given the earlier ones.
        """
        logs = np.zeros((n_rows, len(self.log_spares)))
        alive, steps, rows = np.ones(logs.shape, bool), np.zeros(n_rows, int), np.arange(n_rows)
        for step in range(1, self.n_steps + 1):
            logs[rows] += evidence(rows, step)
            alive[rows], steps[rows] = self.drop(logs[rows], alive[rows], step), step
            rows = rows[alive[rows].sum(axis=1) > 1]
            if not len(rows):
                break
        return logs, alive, steps
