"""The choice of a density for the classes."""

from typing import Any, TypeAlias

from structpr.features.densities.empirical import Categories, Parzen
from structpr.features.densities.gaussian import Gaussians, estimate
from structpr.features.inputs import Labelled, one_of

Density: TypeAlias = Gaussians | Parzen | Categories


def fit_density(
    data: Labelled,
    density: str = "gaussian",
    covariance: str = "own",
    shrinkage: float | None = None,
    ddof: int = 1,
    bandwidth: Any = "scott",
    smoothing: float = 1.0,
    *,
    keep_columns: bool = False,
) -> Density:
    """Estimate each class's density. `keep_columns` is needed for `last_step`."""
    one_of("density", density, ["gaussian", "kernel", "categorical"])
    if density == "kernel":
        return Parzen.fit(data, bandwidth)
    if density == "categorical":
        return Categories.fit(data, smoothing)
    moments, covariances = estimate(data, covariance, ddof, shrinkage, keep_columns=keep_columns)
    return Gaussians.of(moments.means, covariances, moments)


def density_settings(estimator: Any) -> dict[str, Any]:
    """Those arguments of `fit_density` that an estimator has as parameters."""
    names = ("density", "covariance", "shrinkage", "ddof", "bandwidth", "smoothing")
    return {name: getattr(estimator, name) for name in names if hasattr(estimator, name)}
