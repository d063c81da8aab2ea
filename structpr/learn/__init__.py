"""Models learnt from labelled strings, as scikit-learn estimators."""

from structpr.learn.auto import METHODS, Auto
from structpr.learn.base import Learner
from structpr.learn.contexts import KTestable
from structpr.learn.correcting import ECGI
from structpr.learn.etalons import EditCosts, NearestEtalons
from structpr.learn.marks import marks
from structpr.learn.merging import Alergia, StateMerging
from structpr.learn.normal import Normal
from structpr.learn.processes.inductive_miner import InductiveMiner
from structpr.learn.profiles import LeftToRight
from structpr.learn.reestimation import Reestimation
from structpr.learn.scores import ClassScores
from structpr.learn.validation import cross_validate
from structpr.learn.weighted import WeightedPatterns
from structpr.model.assessment import evaluate_model as evaluate

__all__ = [
    "ECGI",
    "METHODS",
    "Alergia",
    "Auto",
    "ClassScores",
    "EditCosts",
    "InductiveMiner",
    "KTestable",
    "Learner",
    "LeftToRight",
    "NearestEtalons",
    "Normal",
    "Reestimation",
    "StateMerging",
    "WeightedPatterns",
    "cross_validate",
    "evaluate",
    "marks",
]
