"""Linear classifiers in closed form: least squares, and Fisher's discriminant."""

from dataclasses import dataclass

import numpy as np

from structpr.core.arrays import Floats
from structpr.features.classifiers.schemes import LinearClassifier
from structpr.features.densities.gaussian import Gaussians, estimate
from structpr.features.inputs import Labelled
from structpr.features.moments import Moments, whitener


class LeastSquaresClassifier(LinearClassifier):
    """Fit each class's function to 1 on its samples and 0 on the others. See `LinearClassifier`.

    Two classes get the targets 1 and -1. With three or more classes in a line, the middle one can
    be masked; `FisherClassifier` does not have that fault.
    """

    def _learn_discriminants(self, data: Labelled) -> tuple[Floats, Floats]:
        moments = Moments.of(data)
        shares = data.counts / len(data.rows)
        origin = shares @ moments.means
        root = whitener(moments.total())
        moved = moments.reduce(moments.means - origin) * data.counts[:, None]
        weights = moments.expand(moved @ root.T @ root)
        return weights, shares - weights @ origin


@dataclass(eq=False, repr=False, kw_only=True)
class FisherClassifier(LinearClassifier):
    """Fisher's discriminant w = S⁻¹(m₁ - m₂), with the boundary halfway between the means.

    S is pooled over all classes, except under "ovr", where the rest count as one class. For
    priors, use `BayesClassifier(covariance="pooled")`.

    Parameters
    ----------
    shrinkage : see `BayesClassifier`.
    scheme, undecidable, phi, loss, min_posterior, reject_label : see `LinearClassifier`.

    >>> FisherClassifier().fit([[0], [2], [4], [6]], list("aabb")).boundaries()
    [a | b: 6 - 2 x0 = 0]
    """

    shrinkage: float | None = None

    def _learn_discriminants(self, data: Labelled) -> tuple[Floats, Floats]:
        moments, covariance = estimate(data, "pooled", 1, self.shrinkage)
        return Gaussians.of(moments.means, covariance, moments).linear

    def _learn_duels(self, data: Labelled) -> tuple[Floats, Floats]:
        if self.scheme_ == "ovr":
            return super()._learn_duels(data)
        weights, intercepts = self._learn_discriminants(data)
        first, second = np.array(self._sides()).T
        return weights[first] - weights[second], intercepts[first] - intercepts[second]
