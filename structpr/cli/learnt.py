"""What `structpr learn` says about the model that it has learnt."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from structpr.core.symbols import escape

if TYPE_CHECKING:
    from structpr.learn import Auto, Learner
    from structpr.primitives import Encoder


def summary(encoder: Encoder | None, learner: Learner, labels: Sequence[str]) -> str:
    count = len(set(labels))
    classes = "1 class" if count == 1 else f"{count:,} classes"
    return f"Learnt from {len(labels):,} examples of {classes} by {_described(encoder, learner)}"


def _described(encoder: Encoder | None, learner: Learner) -> str:
    from sklearn.base import clone

    unsaid = {key: None for key in ("n_jobs", "grammar", "alphabet") if hasattr(learner, key)}
    steps = [clone(learner).set_params(**unsaid)]
    if encoder is not None:
        steps.insert(0, encoder)
    return " ".join(" and ".join(map(repr, steps)).split())


def trial_lines(auto: Auto) -> list[str]:
    tried = [each for each in auto.trials_ if each.strings]
    lines = [
        f"{each.errors / each.strings:7.2%} of {each.strings:<6,} "
        f"{_described(each.encoder, each.learner)}"
        for each in tried
    ]
    return ["Errors in cross-validation:", *lines] if lines else []


def remarks(learner: Learner, samples: list[Any], labels: Sequence[str]) -> Iterator[str]:
    """The patterns that mark each class, or how many normal strings the model rejects.

    `samples` are raw ones if the model has an encoder.
    """
    from structpr.learn import Normal

    if isinstance(learner, Normal):
        yield f"It rejects {learner.false_alarms_:.2%} of the examples when they are held out."
    elif len(set(labels)) > 1:
        yield from _mark_lines(learner, samples, labels)


def _mark_lines(learner: Learner, samples: list[Any], labels: Sequence[str]) -> Iterator[str]:
    from structpr.core.alphabet import nfc
    from structpr.learn import WeightedPatterns, marks
    from structpr.learn.weighted import marks_within
    from structpr.primitives import encoder_of
    from structpr.primitives.evidence import portraits

    model = learner.model_
    encoder = encoder_of(model) if model.specification.encode else None
    lines = learner.lines if isinstance(learner, WeightedPatterns) else WeightedPatterns.lines
    strings = encoder.transform(samples) if encoder else samples
    found = marks(model, strings, labels, marks_within(lines, len(model)))
    if not any(found.values()):
        yield "No short pattern marks any class."
        return
    yield "The patterns that mark each class:"
    for name, own in found.items():
        texts = [mark.text(model.alphabet.words) for mark in own]
        if encoder and own:
            members = [x for x, label in zip(samples, labels, strict=True) if nfc(label) == name]
            drawn = portraits(encoder, members, [mark.stretch for mark in own])
            texts = [": ".join(filter(None, pair)) for pair in zip(drawn, texts, strict=True)]
        yield from (f"  {escape(name)}: {text}" for text in texts or ["no short pattern"])
