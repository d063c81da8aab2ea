"""Measures, classifiers, selectors and extractors of feature vectors; see docs/features.md."""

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
