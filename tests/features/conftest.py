import numpy as np
import pytest
from sklearn.datasets import load_iris


@pytest.fixture(scope="session")
def iris():
    data = load_iris()
    return data.data, data.target_names[data.target]


@pytest.fixture(scope="session")
def blobs():
    """Three overlapping, correlated classes of unequal size: training rows, labels, queries."""
    rng = np.random.default_rng(1)
    y = rng.permutation(np.repeat([0, 1, 2], [70, 45, 30]))
    shapes = np.eye(5) + 0.4 * rng.normal(size=(3, 5, 5))
    X = (
        np.einsum("ni,nij->nj", rng.normal(size=(len(y), 5)), shapes[y])
        + rng.normal(size=(3, 5))[y]
    )
    return X, y, 1.5 * rng.normal(size=(203, 5))
