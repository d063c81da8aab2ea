"""The choice of engines for some classes and a task, and the words of every refusal."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from structpr.classes.body import Objection
from structpr.core.diagnostics import Diagnostic
from structpr.core.errors import GrammarError, InputError
from structpr.core.symbols import quote
from structpr.engines.engine import Engine, Task

if TYPE_CHECKING:
    from structpr.engines.compiled import Compiled


class Group(NamedTuple):
    """An engine, and the places of its classes among those that were planned for."""

    indices: list[int]
    engine: Engine[Any]


def plan(classes: Sequence[Compiled], task: Task) -> list[Group]:
    """Engines that serve every class, in the order of their first classes."""
    members: dict[tuple[type[Engine[Any]], Hashable], list[int]] = {}
    for index, compiled in enumerate(classes):
        kind = choice(compiled, task)
        if kind is None:
            raise _refusal(compiled, task)
        members.setdefault((kind, kind.group(compiled, task)), []).append(index)
    groups = []
    for (kind, _), indices in members.items():
        own = [classes[index] for index in indices]
        groups.append(Group(indices, own[0].engine(kind) if len(own) == 1 else kind(own)))
    return groups


def choice(compiled: Compiled, task: Task, but: type | None = None) -> type[Engine[Any]] | None:
    """The first of the body's engines that serves a task, if any does."""
    needs_parts = compiled.parts_bear_on(task)
    able = [kind for kind in compiled.body.engines if kind.keeps_parts or not needs_parts]
    if compiled.long_edits_bear_on(task):
        able = [kind for kind in able if kind.keeps_long_edits]
    return next((kind for kind in able if kind is not but and kind.serves(compiled, task)), None)


def _refusal(compiled: Compiled, task: Task) -> GrammarError | InputError:
    name = quote(compiled.name)
    if task in (Task.DISTANCE, Task.ALIGN) and compiled.parts_bear_on(task):
        part = quote(compiled.pricing_parts[0].name)
        mend = (
            "only regular and context-free classes of plain strings can keep those; "
            "use a copy that has neither"
        )
        return objected(compiled, Objection(f"uses {part}, which has costs or a limit", mend))
    if task in (Task.DISTANCE, Task.ALIGN) and compiled.long_edit:
        what = compiled.body.beyond or f"is {compiled.type}"
        reason = f"{what}, and {compiled.long_edit} has no meaning for such a class"
        mend = "set that cost in the other classes, and not for the whole file"
        return objected(compiled, Objection(reason, mend))
    if objection := compiled.body.objection(compiled, task):
        return objected(compiled, objection)
    if compiled.body.beyond:
        return lacking(compiled, task.value)

    if task is Task.PROBABILITY:
        wide = next(rule for rule in compiled.grammar.rules if len(rule.left) > 1)
        message = (
            f"the class {compiled.name} is not context-free, "
            "so the probability of a string cannot be computed"
        )
        mend = (
            "its weights give best derivations and samples; "
            "classify with `decide exact` or `decide nearest`"
        )
        return GrammarError([Diagnostic("probability", message, wide.span, mend)])
    if task in (Task.SEARCH, Task.WINDOWED_SEARCH):
        return InputError(
            f"the class {name} is {compiled.type}; only types 2 and 3 can be searched for"
        )
    return lacking(compiled, task.value)


def objected(compiled: Compiled, objection: Objection) -> GrammarError:
    message = f"the class {quote(compiled.name)} {objection.reason}"
    span = compiled.definition.span
    return GrammarError([Diagnostic("structure", message, span, objection.mend)])


def lacking(compiled: Compiled, wanted: str) -> InputError:
    """The refusal of something that only a context-free grammar of plain strings has."""
    name = quote(compiled.name)
    if beyond := compiled.body.beyond:
        works_for = compiled.body.works_for
        return InputError(f"the class {name} {beyond}; this works for {works_for} only")
    return InputError(f"the class {name} is {compiled.type}, and only types 2 and 3 have {wanted}")
