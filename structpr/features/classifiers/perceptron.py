"""The perceptron."""

import warnings
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from structpr.core.arrays import Floats
from structpr.core.errors import InputError
from structpr.features.classifiers.schemes import LinearClassifier
from structpr.features.inputs import Labelled, canonical_order, frozen, number, one_of, whole

# The step of pass t is divided by t to this power.
_SCHEDULES = {"constant": 0, "inverse_sqrt": 0.5, "inverse": 1}
_LANES = 4


@dataclass(eq=False, repr=False)
class PerceptronClassifier(LinearClassifier):
    """Start from zero, and add each wrongly classified sample to the weights, until none is wrong.

    A score of 0 counts as wrong. If errors remain, this warns, sets `converged_` to False, and
    keeps the weights that ended a pass with the fewest. `n_iter_` counts the passes, and
    `n_updates_` the corrections.

    Parameters
    ----------
    mode : "online" corrects after each sample, in the order given. "batch" sums one pass's
        corrections.
    step, schedule : the step of pass t is `step` ("constant"), `step`/√t ("inverse_sqrt") or
        `step`/t ("inverse"); or the schedule is a function of t that gives the factor.
    max_iter : the most passes.
    patience : stop after this many passes without fewer errors.
    scheme, undecidable, phi, loss, min_posterior, reject_label : see `LinearClassifier`.

    >>> X = [[-1, 0], [0, 1], [0, -1], [1, 0]]
    >>> PerceptronClassifier().fit(X, list("aabb")).boundaries()
    [a | b: 0 - 1 x0 + 1 x1 = 0]
    """

    mode: str = "online"
    _: KW_ONLY
    step: float = 1.0
    schedule: str | Callable[[int], float] = "constant"
    max_iter: int = 1000
    patience: int | None = None
    scheme: str = "discriminants"

    def _learn(self, data: Labelled) -> tuple[Floats, Floats]:
        one_of("mode", self.mode, ["online", "batch"])
        number("step", self.step, 0, ends="()")
        if not callable(self.schedule):
            one_of("schedule", self.schedule, _SCHEDULES)
        self.converged_ = True
        self.n_iter_ = 0
        self.n_updates_ = 0
        self.reach_ = float(np.abs(data.rows).max())
        if self.mode == "batch":  # Rounding in its sum would depend on the order of the rows.
            data = data.take(canonical_order(data.rows, data.codes))
        return super()._learn(data)

    def _unit(self) -> float:
        """Small data or a small step make all the functions small."""
        return min(1.0, float(np.abs(self.weights_).max()) * self.reach_) or 1.0

    def _learn_discriminants(self, data: Labelled) -> tuple[Floats, Floats]:
        return self._train(data, len(data.classes))

    def _learn_duel(self, data: Labelled) -> tuple[Floats, float]:
        weights, intercepts = self._train(data, 1)
        return weights[0], intercepts[0]

    def _step(self, passes: int) -> float:
        if callable(self.schedule):
            return self.step * number("the schedule's value", self.schedule(passes), 0, ends="()")
        return float(self.step / passes ** _SCHEDULES[self.schedule])

    def _train(self, data: Labelled, n_functions: int) -> tuple[Floats, Floats]:
        from structpr.kernels.features.perceptron import perceptron_pass
        from structpr.kernels.lanes import Ring

        count, size = data.rows.shape
        rows = np.zeros((count, size + _LANES - size % _LANES))
        rows[:, :size] = data.rows
        rows[:, size] = 1
        fixed = Ring("product", rows.dtype, _LANES), rows, frozen(data.codes, np.intp)
        run = partial(perceptron_pass, *fixed)
        max_iter = whole("max_iter", self.max_iter)
        patience = max_iter if self.patience is None else whole("patience", self.patience)
        weights = best = np.zeros((n_functions, rows.shape[1]))
        fewest = count + 1
        best_pass = 0
        for passes in range(1, max_iter + 1):
            online = self.mode == "online"
            before = weights
            weights = weights.copy()
            wrong = run(weights if online else before, weights, self._step(passes))
            self.n_updates_ += wrong if online else 1
            wrong = run(weights, weights, 0.0)
            if wrong < fewest:
                best = weights
                fewest = wrong
                best_pass = passes
            if fewest == 0 or passes - best_pass >= patience:
                break
        if not np.isfinite(weights).all():
            raise InputError(
                "the perceptron's weights overflowed; lower the step or scale the data"
            )
        self.n_iter_ = max(self.n_iter_, passes)
        if fewest:
            self.converged_ = False
            which = f" for {data.name(0)} against {data.name(1)}" if n_functions == 1 else ""
            warnings.warn(
                f"the perceptron has not converged{which}: after {passes} passes, {fewest} of "
                f"{count} samples are wrong. The classes may not be linearly separable",
                ConvergenceWarning,
                stacklevel=2,
            )
        return best[:, :size].copy(), best[:, size].copy()
