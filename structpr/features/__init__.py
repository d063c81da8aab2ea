"""Measures, classifiers, selectors and extractors of feature vectors; see docs/features.md."""

from typing import TYPE_CHECKING

from structpr.core.lazy import lazy_names

if TYPE_CHECKING:
    from structpr.features.classifiers.bayes import BayesClassifier
    from structpr.features.classifiers.distance import (
        AverageLinkageClassifier,
        CentroidClassifier,
        NearestNeighbourClassifier,
    )
    from structpr.features.classifiers.linear import FisherClassifier, LeastSquaresClassifier
    from structpr.features.classifiers.perceptron import PerceptronClassifier
    from structpr.features.classifiers.sequential import ReedClassifier, WaldClassifier
    from structpr.features.classifiers.svm import SVMClassifier
    from structpr.features.classifiers.tree import TreeClassifier
    from structpr.features.classifiers.voting import KNearestClassifier
    from structpr.features.densities.distances import ClassDensities
    from structpr.features.extraction.ica import ICA
    from structpr.features.extraction.pca import PCA
    from structpr.features.extraction.supervised import FisherProjection, FukunagaKoontz
    from structpr.features.measures.counts import contingency
    from structpr.features.measures.sets import set_distance
    from structpr.features.measures.vectors import pairwise, similarity, to_similarity
    from structpr.features.saving import dumps, loads
    from structpr.features.selection.criteria import separability
    from structpr.features.selection.selector import FeatureSelector

_HOMES = {
    "BayesClassifier": "classifiers.bayes",
    "AverageLinkageClassifier": "classifiers.distance",
    "CentroidClassifier": "classifiers.distance",
    "NearestNeighbourClassifier": "classifiers.distance",
    "FisherClassifier": "classifiers.linear",
    "LeastSquaresClassifier": "classifiers.linear",
    "PerceptronClassifier": "classifiers.perceptron",
    "ReedClassifier": "classifiers.sequential",
    "WaldClassifier": "classifiers.sequential",
    "SVMClassifier": "classifiers.svm",
    "TreeClassifier": "classifiers.tree",
    "KNearestClassifier": "classifiers.voting",
    "ClassDensities": "densities.distances",
    "ICA": "extraction.ica",
    "PCA": "extraction.pca",
    "FisherProjection": "extraction.supervised",
    "FukunagaKoontz": "extraction.supervised",
    "contingency": "measures.counts",
    "set_distance": "measures.sets",
    "pairwise": "measures.vectors",
    "similarity": "measures.vectors",
    "to_similarity": "measures.vectors",
    "dumps": "saving",
    "loads": "saving",
    "separability": "selection.criteria",
    "FeatureSelector": "selection.selector",
}
__all__ = [
    "ICA",
    "PCA",
    "AverageLinkageClassifier",
    "BayesClassifier",
    "CentroidClassifier",
    "ClassDensities",
    "FeatureSelector",
    "FisherClassifier",
    "FisherProjection",
    "FukunagaKoontz",
    "KNearestClassifier",
    "LeastSquaresClassifier",
    "NearestNeighbourClassifier",
    "PerceptronClassifier",
    "ReedClassifier",
    "SVMClassifier",
    "TreeClassifier",
    "WaldClassifier",
    "contingency",
    "dumps",
    "loads",
    "pairwise",
    "separability",
    "set_distance",
    "similarity",
    "to_similarity",
]

__getattr__, __dir__ = lazy_names(globals(), _HOMES)
