"""The support vector machine, on scikit-learn's solver."""

import warnings
from dataclasses import KW_ONLY, dataclass
from itertools import combinations

import numpy as np
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning

from structpr.core.arrays import Array, Floats
from structpr.core.errors import InputError
from structpr.features.classifiers.schemes import LinearClassifier
from structpr.features.inputs import Labelled, canonical_order, number, one_of, whole
from structpr.features.panels import Panels, products

# Without a bound on the multipliers, the solver never ends on classes that overlap.
_MOST_HARD_STEPS = 2_000_000


@dataclass(eq=False, repr=False)
class SVMClassifier(LinearClassifier):
    """The boundary with the widest margin.

    Parameters
    ----------
    C : the price of entering the margin. `float("inf")` is the hard margin, which refuses classes
        that cannot be separated.
    kernel : "linear", "rbf" or "poly". Only the first has `boundaries`, each with its `margin`.
    gamma, degree, coef0, tol : as for scikit-learn's `SVC`.
    scheme : see `LinearClassifier`. The "discriminants" are those of each class against the rest.
    undecidable, phi, loss, min_posterior, reject_label : see `LinearClassifier`.

    >>> X = [[1, 1], [1, -1], [-1, 1], [-1, -1]]
    >>> SVMClassifier(C=float("inf")).fit(X, list("aabb")).boundaries()[0].margin
    2.0
    """

    C: float = 1.0
    _: KW_ONLY
    kernel: str = "linear"
    gamma: float | str = "scale"
    degree: int = 3
    coef0: float = 0.0
    tol: float = 1e-3
    scheme: str = "ovo"
    undecidable: str = "resolve"

    def _learn(self, data: Labelled) -> tuple[Floats, Floats]:
        """With a kernel, the weights are those of the support vectors."""
        order = canonical_order(data.rows, data.codes)
        data = data.take(order)
        self._check(data.rows)
        # The solver caches products as float32, so data far from the origin must be moved.
        origin = np.zeros(data.rows.shape[1]) if self.kernel == "poly" else data.rows.mean(axis=0)
        moved = data.with_rows(data.rows - origin)
        if np.isinf(self.C) and self.kernel == "linear":
            for duel in self._duels(moved):
                _require_separable(duel)
        problems = [moved] if self.scheme_ == "ovo" else self._duels(moved)
        solved = [self._solve(problem) for problem in problems]
        support = np.unique(np.concatenate([used for used, _, _ in solved]))
        blocks = [np.zeros((len(duals), len(support))) for _, duals, _ in solved]
        for block, (used, duals, _) in zip(blocks, solved, strict=True):
            block[:, support.searchsorted(used)] = duals
        weights = np.vstack(blocks)
        intercepts = np.concatenate([part[2] for part in solved])
        self.support_, self.support_vectors_ = order[support], data.rows[support]
        if self.kernel != "linear":
            return weights, intercepts
        weights = weights @ moved.rows[support]
        return weights, intercepts - weights @ origin

    def _check(self, rows: Floats) -> None:
        one_of("kernel", self.kernel, ["linear", "rbf", "poly"])
        number("C", self.C, 0, ends="(]")
        number("tol", self.tol, 0, ends="()")
        number("coef0", self.coef0, -np.inf, ends="()")
        whole("degree", self.degree)
        gamma = self.gamma
        if isinstance(gamma, str):
            one_of("gamma, if not a number,", gamma, ["scale", "auto"])
            spread = rows.var() if gamma == "scale" else 1
            gamma = 1 / (rows.shape[1] * (spread or 1))
        self.gamma_ = number("gamma", gamma, 0, ends="()")

    def _solve(self, data: Labelled) -> tuple[Array, Floats, Floats]:
        """The support vectors, and the multipliers and intercept for each pair of classes."""
        from sklearn.svm import SVC

        # The solver stops near the optimum, at a place that depends on the order of the classes.
        # So they are numbered by their first rows, rather than by their names.
        rank = np.unique(data.codes, return_index=True)[1].argsort().argsort()
        hard = np.isinf(self.C)
        solver = SVC(
            C=1e100 if hard else self.C,
            kernel=self.kernel,
            gamma=self.gamma_,
            degree=self.degree,
            coef0=self.coef0,
            tol=self.tol,
            max_iter=_MOST_HARD_STEPS if hard else -1,
        )
        quick = config_context(assume_finite=True, skip_parameter_validation=True)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), quick:
            solver.fit(data.rows, rank[data.codes])
        sides = np.array(list(combinations(range(len(rank)), 2)))
        first, second = rank[sides.T]
        low = np.minimum(first, second)
        high = np.maximum(first, second)
        pair = low * len(rank) - low * (low + 1) // 2 + high - low - 1
        for stuck in np.flatnonzero(hard & (solver.n_iter_[pair] >= _MOST_HARD_STEPS)):
            names = map(data.name, sides[stuck])
            raise InputError(
                f"no hard margin was found between {' and '.join(names)}; standardise the "
                "features, or give a finite C for a soft margin"
            )
        owner = rank[data.codes[solver.support_]]
        duals = np.where(owner == low[:, None], solver.dual_coef_[high - 1], 0.0)
        duals += np.where(owner == high[:, None], solver.dual_coef_[low], 0.0)
        # scikit-learn turns the sign for two classes alone.
        sign = np.where(first == low, 1, -1) * (-1 if len(rank) == 2 else 1)
        return solver.support_, duals * sign[:, None], solver.intercept_[pair] * sign

    def _functions(self, rows: Floats) -> Floats:
        if self.kernel == "linear":
            return super()._functions(rows)
        term = "square" if self.kernel == "rbf" else "product"
        values = Panels(self.support_vectors_, term).sums(self._mapped(rows))
        if self.kernel == "rbf":
            np.exp(np.multiply(values, -self.gamma_, out=values), out=values)
        else:
            base = values * self.gamma_ + self.coef0
            values = base.copy()
            for bit in f"{self.degree:b}"[1:]:  # far quicker than a power of negative numbers
                values *= values
                if bit == "1":
                    values *= base
        return np.add(products(values, self.weights_), self.intercepts_, order="F")

    def _mapped_names(self) -> list[str]:
        if self.kernel != "linear":
            raise InputError(f"the boundaries are not linear with the kernel {self.kernel!r}")
        return super()._mapped_names()


def _require_separable(duel: Labelled) -> None:
    from scipy.optimize import linprog

    spread = np.abs(duel.rows).max(axis=0)
    rows = np.column_stack([duel.rows / np.where(spread > 0, spread, 1), np.ones(len(duel.rows))])
    signed = rows * (2 * duel.codes - 1)[:, None]
    if linprog(np.zeros(rows.shape[1]), signed, -np.ones(len(rows)), bounds=(None, None)).status:
        raise InputError(
            f"{duel.name(0)} and {duel.name(1)} are not linearly separable, so they have no hard "
            "margin; give a finite C for a soft one"
        )
