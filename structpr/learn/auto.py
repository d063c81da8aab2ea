"""Choosing the method, its settings and the encoder by cross-validation."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import clone

from structpr.classes.encoding import Setting
from structpr.core.arrays import Array, Bools
from structpr.core.errors import InputError, LimitError
from structpr.core.folds import deal, stratified
from structpr.learn.base import Learner
from structpr.learn.contexts import KTestable
from structpr.learn.correcting import ECGI
from structpr.learn.etalons import NearestEtalons
from structpr.learn.merging import Alergia, StateMerging, machine_nats
from structpr.learn.processes.inductive_miner import InductiveMiner
from structpr.learn.profiles import LeftToRight
from structpr.learn.reestimation import Reestimation
from structpr.learn.rows import group_names, raw_copies, rows_of, subset
from structpr.learn.sample import AlphabetLike, Sample, read_labels
from structpr.learn.weighted import WeightedPatterns

# Methods are compared on about this many symbols at most, and the winner then learns from all.
_MOST_SYMBOLS = 400_000
_MOST_POSITIONS = 500
_MOST_CELLS = 4e10  # of all pairs' edit tables, beyond which etalons are too slow to be a default
# State merging that needs more steps or states than these is learning the strings by heart.
_MERGING_STEPS, _STRINGS_PER_STATE = 50_000_000, 20
# A candidate is dropped once it is behind the leader by this many standard errors.
_BEHIND = 2.0


class Trial(NamedTuple):
    """How one candidate did on distinct strings. One that fell behind early was tried on fewer."""

    encoder: Any
    learner: Learner
    errors: int
    strings: int


@dataclass
class _Runner:
    encoder: int
    learner: Learner
    wrong: list[Bools] = field(default_factory=list)  # for each fold that it has run
    able: bool = True
    in_reserve: bool = False  # it wins only if all the others fall clearly behind

    def trial(self, encoder: Any) -> Trial:
        errors = sum(int(fold.sum()) for fold in self.wrong)
        return Trial(encoder, self.learner, errors, sum(map(len, self.wrong)))


def learners_for(sample: Sample, weights: bool) -> Iterator[Learner]:
    """The candidates that suit a sample. Among equals the earlier is taken."""
    if sample.encode and sample.encode.kind == "cosine":  # No automaton holds so many words.
        if not weights:
            raise InputError("the encoder `cosine` needs weighted patterns, so `weights` is true")
        yield WeightedPatterns()
    elif len(sample.classes) == 1:  # There are no errors to count.
        yield KTestable()
    else:
        yield from _with_grammars(sample)
        if weights:
            yield WeightedPatterns()


def _with_grammars(sample: Sample) -> Iterator[Learner]:
    lengths = sample.batch.lengths
    few = sample.n_symbols <= 100
    if few:
        yield StateMerging()
    yield LeftToRight(1, discriminative=30)
    if sample.encode and sample.encode.is_windowed:
        return  # the words of sliding windows overlap, and their order adds nothing
    yield from (KTestable(k) for k in ((2, 3, 5) if few else (2,)))
    yield Alergia()
    if few and lengths.min() == lengths.max() <= _MOST_POSITIONS:
        fixed = partial(LeftToRight, 1.0, skips=0, loops=0, blur=0, margin=0.1, penalty=5)
        yield from (fixed(context=context, discriminative=20) for context in (0, 1, 2))
    if few:
        yield LeftToRight()
    if len(sample.batch.codes) <= 20_000:
        yield ECGI()
    if float(len(sample.batch.codes)) ** 2 <= _MOST_CELLS:
        costs = "learn" if few else None
        if sample.encode and sample.encode.kind == "sax" and not sample.alphabet.words:
            costs = "levels"
        yield NearestEtalons("auto", costs=costs)


@dataclass(eq=False, repr=False)
class Auto(Learner):
    """The learner that makes the fewest errors in cross-validation inside the training set.

    Equal samples are held out together, and tested once. After each fold, candidates that are
    clearly behind the leader drop out. `best_` is the winner, fitted to all strings, and `trials_`
    lists how each candidate did, best first.

    learners : the candidates; by default those that suit the strings.
    encoders : if given, X holds raw samples, and each encoder is tried with each learner, fitted
        inside each fold. The winner is `encoder_`, and is saved with the model.
    random_state : shuffles the rows. By default neighbouring rows of a class share a fold, since
        they often share an origin too, and would flatter a method that learns by heart.
    weights : whether `WeightedPatterns` is among the usual candidates. Its model has no grammar to
        draw, search or convert, so it is taken only if it is clearly the best.
    """

    learners: Sequence[Learner] | None = None
    encoders: Sequence[Any] | None = None
    folds: int = 5
    random_state: int | None = None
    alphabet: AlphabetLike = None
    n_jobs: int | None = None
    weights: bool = True

    def fit(
        self, X: Any, y: Any, *, groups: Any = None, places: Sequence[str] | None = None
    ) -> Self:
        """Samples that share a name in `groups`, such as a patient's, are held out together."""
        if any(isinstance(each, Auto | Reestimation) for each in self.learners or ()):
            raise InputError("Auto cannot try Auto or Reestimation; compare those in GridSearchCV")
        classes, codes = read_labels(y, places)
        raw = rows_of(X) if self.encoders else X
        labels = classes[codes]
        encoders = [clone(each).fit(raw) for each in self.encoders or ()] or [None]
        samples = [
            Sample.of(each.transform(raw) if each else X, labels, self.alphabet, places)
            for each in encoders
        ]
        weights = Setting(bool).checked("weights", self.weights)
        runners = [
            _Runner(index, self._prepared(learner))
            for index, sample in enumerate(samples)
            for learner in self.learners or learners_for(sample, weights)
        ]
        for each in () if self.learners else runners:
            each.in_reserve = isinstance(each.learner, WeightedPatterns)
        copies = raw_copies(raw) if self.encoders else samples[0].copies
        n_symbols = max(len(sample.batch.codes) for sample in samples)
        splits = self._splits(codes, copies, groups, n_symbols)

        def split(index: int, fold: int) -> tuple[Sample, Sample]:
            sample = samples[index]
            train, test = splits[fold]
            if self.encoders:
                encoder = clone(self.encoders[index]).fit(subset(raw, train))
                both = np.append(train, test)
                strings = encoder.transform(subset(raw, both))
                sample = Sample.of(strings, labels[both], self.alphabet)
                train, test = np.split(np.arange(len(both)), [len(train)])
            return sample.take(train), sample.take(test)

        ranked = _race(runners, len(splits), split)
        if not self.learners and (simple := _by_occam(ranked, samples)):
            ranked = [simple, *(each for each in ranked if each is not simple)]
        self.trials_ = [each.trial(encoders[each.encoder]) for each in ranked]
        for runner in ranked:
            try:
                self.best_ = clone(runner.learner)._fit(samples[runner.encoder])
                break
            except (InputError, LimitError):  # The whole sample may be too large for it.
                if runner is ranked[-1]:
                    raise
        self.encoder_ = encoders[runner.encoder]
        self.model_ = self.best_.model_
        self.classes_ = classes
        return self

    def _copies(self, X: Any, y: Any, places: Sequence[str] | None = None) -> Array:
        return raw_copies(X) if self.encoders else super()._copies(X, y, places)

    def _splits(
        self, codes: Array, copies: Array, groups: Any, n_symbols: int
    ) -> list[tuple[Array, Array]]:
        """The rows to train on and to test in each fold that has both."""
        seed = None if self.random_state is None else self._number("random_state", 0, 2**31, int)
        folds = deal(codes, copies, self._number("folds", 2, kind=int), seed, group_names(groups))
        share = max(_MOST_SYMBOLS / max(1, n_symbols), 200 / len(codes))
        taking_part = stratified(codes, int(np.ceil(1 / share)), (seed or 0) + 1) == 0
        # Copies would repeat one verdict, and so make a chance lead look significant.
        cases = copies * (codes.max() + 1) + codes
        splits = []
        for train, test in folds:
            train, test = train[taking_part[train]], test[taking_part[test]]
            if len(train) and len(test):
                firsts = np.unique(cases[test], return_index=True)[1]
                splits.append((train, test[np.sort(firsts)]))
        return splits

    def _prepared(self, learner: Learner) -> Learner:
        own = {"n_jobs": self.n_jobs} if "n_jobs" in learner.get_params() else {}
        prepared: Learner = clone(learner).set_params(**own)
        return prepared

    def encoded(self, X: Any) -> Any:
        X = super().encoded(X)
        return X if self.encoder_ is None else self.encoder_.transform(X)


def _race(
    runners: list[_Runner], n_folds: int, split: Callable[[int, int], tuple[Sample, Sample]]
) -> list[_Runner]:
    """The runners, best first."""
    parts = cache(split)
    turns = range(n_folds if len(runners) > 1 else 0)

    def tried(runner: _Runner, turn: int) -> bool:
        if len(runner.wrong) == turn and runner.able:
            runner.able = _run(runner, *parts(runner.encoder, turn))
        return len(runner.wrong) > turn

    # Nothing later can beat a candidate that makes no error, so that one ends the race.
    running = list(runners)
    for runner in (each for each in runners if not each.in_reserve):
        if all(tried(runner, turn) and not runner.wrong[turn].any() for turn in turns):
            running = [runner]
            break
    for turn in turns:
        if len(running) < 2:
            break
        able = [each for each in running if tried(each, turn)]
        wrong = [np.concatenate(each.wrong[: turn + 1]) for each in able]
        leader = min(wrong, key=np.count_nonzero, default=np.zeros(0, bool))
        running = [
            each
            for each, own in zip(able, wrong, strict=True)
            if own.sum() - leader.sum() <= _BEHIND * np.sqrt((own != leader).sum())
        ]
    if not any(each.wrong for each in runners):  # nothing was learnt, so prefer what never fails
        return sorted(runners, key=lambda each: isinstance(each.learner, StateMerging))

    def rank(runner: _Runner) -> tuple[bool, bool, bool, float]:
        rate = float(np.concatenate(runner.wrong).mean()) if runner.wrong else 1.0
        stayed = any(runner is each for each in running)
        return not stayed, not runner.able, stayed and runner.in_reserve, rate

    return sorted(runners, key=rank)


def _by_occam(ranked: list[_Runner], samples: list[Sample]) -> _Runner | None:
    """State merging, if on all strings it finds a machine too small to fit them by chance.

    It succeeds all at once, so it can fail on most of the strings and be exact on all. A machine of
    b bits that fits n distinct strings errs on at most about b ln 2 / n of others (Occam's razor),
    and is taken if that is less than the leader's error.
    """
    leader, *others = ranked
    runner = next((each for each in others if isinstance(each.learner, StateMerging)), None)
    if runner is None or not leader.wrong:
        return None
    sample = samples[runner.encoder]
    sizes = np.arange(1, StateMerging().max_states + 1)
    nats = machine_nats(sizes, sample)
    errors = np.concatenate(leader.wrong).mean() * sample.n_distinct
    learner = StateMerging(max_states=int((nats < errors).sum()), wrong_labels=0)
    learner._steps = _MERGING_STEPS
    try:
        learner._fit(sample)
    except (InputError, LimitError):
        return None
    return runner


def _run(runner: _Runner, train: Sample, test: Sample) -> bool:
    """Try one fold, and tell whether the learner could."""
    learner = clone(runner.learner)
    if isinstance(learner, StateMerging):
        learner._steps = _MERGING_STEPS
        learner.max_states = min(learner.max_states, 10 + len(train) // _STRINGS_PER_STATE)
    try:
        runner.wrong.append(learner._trial(train, test))
    except LimitError:
        return False
    except InputError:
        if not isinstance(learner, StateMerging | WeightedPatterns):  # which may refuse a sample
            raise
        return False
    return True


# The learners by the names that `structpr learn --method` takes.
METHODS: dict[str, Callable[..., Learner]] = {
    "auto": Auto,
    "edsm": StateMerging,
    "rpni": partial(StateMerging, method="rpni"),
    "k-testable": KTestable,
    "alergia": Alergia,
    "ecgi": ECGI,
    "left-to-right": LeftToRight,
    "patterns": WeightedPatterns,
    "reestimate": Reestimation,
    "nearest": NearestEtalons,
    "medoids": partial(NearestEtalons, medoids=1),
    "average": partial(NearestEtalons, linkage="average"),
    "process": InductiveMiner,
}
