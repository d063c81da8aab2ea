"""New probabilities for the rules of a given grammar, by expectation-maximisation."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, Self

import numpy as np

from structpr.bodies.automaton_block import AutomatonBlock
from structpr.bodies.rules import Rules
from structpr.classes.definitions import ClassDefinition, Specification
from structpr.classes.domain import Domain
from structpr.classes.linking import parts_of
from structpr.core.arrays import Array, Floats
from structpr.core.errors import InputError, StructprWarning
from structpr.core.symbols import quote
from structpr.core.unseen import noise_for_unseen
from structpr.engines.compiled import Compiled
from structpr.engines.scorer import Scorer
from structpr.grammar.weights import share
from structpr.learn.base import Learner
from structpr.learn.expected import expected_counts
from structpr.learn.sample import Sample
from structpr.learn.writing import rounded, with_priors
from structpr.model.model import Model, load


@dataclass(eq=False, repr=False)
class Reestimation(Learner):
    """The rules of your own grammar, with the probabilities that make its examples likeliest.

    Regular classes go by Baum-Welch and context-free ones by inside-outside, through any `noise`.
    Training starts from the written weights, and finds a local optimum. Only the alternatives of a
    class's own rules get weights: groups, repeats and the classes that it names keep theirs.

    grammar : a `Model`, or the path of a grammar file. The labels are its classes' names.
    smoothing : uses added to each alternative, so that one that was not seen stays possible.
    tolerance : stop when the mean log probability gains less. `history_` has it for each class.

    >>> import structpr
    >>> grammar = structpr.loads('S -> "a" S | "b"')
    >>> learner = Reestimation(grammar, smoothing=0).fit(["aab", "aaaab"], ["main", "main"])
    >>> print(learner.model_["main"].grammar)
    normalize
    S -> "a" S @ 0.75 | "b" @ 0.25
    """

    grammar: Model | str | PathLike[str] | None = None
    iterations: int = 50
    smoothing: float = 0.1
    tolerance: float = 1e-4

    def fit(self, X: Any, y: Any, *, places: Sequence[str] | None = None) -> Self:
        given = self._start()
        file = given.specification
        sample = Sample.of(X, y, given.alphabet, places)
        strangers = np.flatnonzero(~np.isin(sample.names, given.classes)[sample.codes])
        if len(strangers):
            raise InputError(
                f"the grammar has only the classes {', '.join(given.classes):.200}, and not those "
                f"of these strings:{sample.listing(strangers)}"
            )
        members = dict(zip(sample.names, sample.members, strict=True))
        classes = dict(file.by_name)
        self.history_: dict[str, list[float]] = {}
        for name in _named_first(given):
            if name in members:
                classes[name] = self._trained(name, classes, file, sample, members[name])
            else:
                message = f"the class {quote(name)} has no examples, and keeps its weights"
                warnings.warn(message, StructprWarning, stacklevel=2)
        learnt = tuple(classes[name] for name in given)
        if len(members) == len(learnt) and all(each.prior is None for each in learnt):
            learnt = with_priors(learnt, [len(members[name]) for name in given])
        encode = sample.encode or file.encode
        noise = file.noise or noise_for_unseen(file.alphabet)
        file = replace(file, classes=learnt, noise=noise, decide="bayes", encode=encode)
        self.model_ = Model(file)
        self._given = dict(zip(sample.names, sample.classes.tolist(), strict=True))
        self.classes_ = np.array(sorted(self._labels().values(), key=_by_kind))
        return self

    def _start(self) -> Model:
        if self.grammar is None:
            raise InputError("re-estimation needs a grammar to start from")
        given = self.grammar if isinstance(self.grammar, Model) else load(self.grammar)
        if given.domain != Domain() or any(given[name].body.beyond for name in given):
            raise InputError("only classes of plain strings can be re-estimated")
        return given

    def _copies(self, X: Any, y: Any, places: Sequence[str] | None = None) -> Array:
        return Sample.of(X, y, self._start().alphabet, places).copies

    def _labels(self) -> dict[str, Any]:
        return {name: self._given.get(name, name) for name in self.model_.classes}

    def _trained(
        self,
        name: str,
        classes: dict[str, ClassDefinition],
        file: Specification,
        sample: Sample,
        rows: Array,
    ) -> ClassDefinition:
        added, tolerance = self._number("smoothing", 0), self._number("tolerance", 0)
        definition = classes[name]
        batch = sample.batch.take(rows)
        grammar = definition.rules
        history = self.history_.setdefault(name, [])
        if not grammar.is_context_free or grammar.weighting == "fuzzy":
            raise InputError(
                f"the class {quote(name)} cannot be re-estimated: only regular and context-free "
                "classes can, and not fuzzy ones"
            )
        heads = np.unique([rule.head for rule in grammar.rules], return_inverse=True)[1]
        weights = np.zeros(len(heads))
        for head in range(heads.max() + 1):
            own = np.flatnonzero(heads == head)
            weights[own] = share([grammar.rules[at].weight for at in own])

        def weighed(values: Floats, digits: int) -> ClassDefinition:
            shares = [rounded(x, digits) for x in values / np.bincount(heads, values)[heads]]
            if isinstance(definition.body, AutomatonBlock):
                return replace(definition, body=definition.body.reweighed(shares))
            rules = (replace(x, weight=w) for x, w in zip(grammar.rules, shares, strict=True))
            made = replace(grammar, rules=tuple(rules), weighting="stochastic", normalize=True)
            return replace(definition, body=Rules(made))

        for _ in range(self._number("iterations", 1, kind=int)):
            now = classes | {name: weighed(weights, 17)}
            compiled = Compiled(now[name], replace(file, classes=tuple(now.values())))
            scores = Scorer([compiled]).log_probabilities(batch, None)[:, 0]
            possible = np.flatnonzero(np.isfinite(scores))
            if len(possible) < len(rows) and not history:
                _complain(name, sample.listing(np.delete(rows, possible)), not len(possible))
            history.append(float(scores[possible].mean()))
            if len(history) > 1 and abs(history[-1] - history[-2]) < tolerance:
                break
            counts = expected_counts(compiled, now, batch.take(possible), scores[possible])
            counts[weights > 0] += added
            weights = np.where(np.bincount(heads, counts)[heads] > 0, counts, weights)
        if len(heads) == 1 and not isinstance(definition.body, Rules):
            return definition
        return weighed(weights, 4)


def _by_kind(label: Any) -> tuple[bool, Any]:
    return isinstance(label, str), label


def _named_first(model: Model) -> list[str]:
    """The classes, each after those that it names, whose weights it depends on."""
    classes = model.specification.by_name
    return sorted(model.classes, key=lambda name: len(parts_of(classes[name], classes)))


def _complain(name: str, listing: str, all_of_them: bool) -> None:
    mend = "mend the rules, or allow for damage with `noise`"
    if all_of_them:
        raise InputError(f"the class {quote(name)} produces none of its examples; {mend}:{listing}")
    message = f"the class {quote(name)} cannot produce these examples, which are left out; {mend}:"
    warnings.warn(message + listing, StructprWarning, stacklevel=4)
