"""Programmed grammars: each rule says which rules may come next."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from structpr.core.alphabet import Alphabet
from structpr.core.limits import Budget
from structpr.grammar.controlled import (
    ControlledGrammar,
    ControlledRewriting,
    Rewrite,
    Stage,
    Stepper,
)
from structpr.grammar.notation import expression_text

_ENDED = -1  # the control after a rule with an empty field


class Fields(NamedTuple):
    """The alternatives of one rule share these."""

    label: str
    success: tuple[str, ...]  # the labels that may come next if the rule applies
    failure: tuple[str, ...]  # and those if the form lacks its left side


@dataclass(frozen=True)
class ProgrammedGrammar(ControlledGrammar):
    """A derivation begins with any rule of the start. A rule rewrites any one of its left sides."""

    fields: tuple[Fields, ...]  # of each rule of the core

    keyword = "programmed"

    def stepper(self, system: ControlledRewriting, longest: int, budget: Budget) -> Stepper:
        return _Program(self, system, budget)

    def under(self, alphabet: Alphabet) -> ControlledGrammar:
        return replace(self, core=self._core_under(alphabet))

    def rule_lines(self) -> Iterator[str]:
        pairs = zip(self.fields, self.core.rules, strict=True)
        for fields, group in groupby(pairs, lambda pair: pair[0]):
            rules = [rule for _, rule in group]
            rights = " | ".join(expression_text(x.right, self.core.alphabet) for x in rules)
            line = f"{fields.label}: {rules[0].head} -> {rights}"
            if fields.success:
                line += f" success {' '.join(fields.success)}"
            if fields.failure:
                line += f" failure {' '.join(fields.failure)}"
            yield line

    def doubts(self) -> Iterator[tuple[str, int]]:
        named = {label for each in self.fields for label in each.success + each.failure}
        for number, (label, _, _) in enumerate(self.fields):
            if label not in named and self.core.rules[number].head != self.core.start:
                named.add(label)
                yield f"no field leads to the rule `{label}`", number


class _Program(Stepper):
    """The control of a stage is the first alternative of the rule that is to be tried."""

    def __init__(
        self, grammar: ProgrammedGrammar, system: ControlledRewriting, budget: Budget
    ) -> None:
        super().__init__(system, budget)
        self.fields = grammar.fields
        self.alternatives: dict[str, list[int]] = {}
        for number, each in enumerate(grammar.fields):
            self.alternatives.setdefault(each.label, []).append(number)

    def starts(self) -> list[Stage]:
        start = self.system.start
        firsts = (numbers[0] for numbers in self.alternatives.values())
        return [Stage(start, number) for number in firsts if self.lefts[number] == start]

    def steps(self, stage: Stage) -> Iterator[Rewrite]:
        if stage.control == _ENDED:
            return
        label, success, failure = self.fields[stage.control]
        if self.lefts[stage.control] not in stage.form:
            for onward in failure:
                reached = Stage(stage.form, self.alternatives[onward][0])
                yield Rewrite(reached, None, f"{label} fails")
            return
        controls = [self.alternatives[onward][0] for onward in success] or [_ENDED]
        for rule in self.alternatives[label]:
            for form in self.anywhere(stage.form, rule):
                yield from (Rewrite(Stage(form, control), rule, label) for control in controls)
