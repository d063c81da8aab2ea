"""A grammar as it is being typed, and what the editor and the page both ask about it."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from structpr.core.alphabet import show
from structpr.core.diagnostics import Diagnostic, Source
from structpr.core.errors import GrammarError, InputError, LimitError, StructprError
from structpr.dsl.formatter import format_text
from structpr.dsl.names import Mention, Outline, with_imports
from structpr.dsl.reader import read_specification, read_text
from structpr.dsl.reparsing import reparse
from structpr.dsl.syntax import hold, make_source

if TYPE_CHECKING:
    from structpr.model.language import Language
    from structpr.model.model import Model

_SHOWN_STRINGS = 8
_SHOWN_LENGTH = 200


@dataclass(frozen=True)
class Draft:
    path: Path
    text: str
    unsaved: Mapping[Path, str] = field(default_factory=dict)  # other files, by resolved path
    folder: Path | None = None  # if given, imports must lie below it

    @property
    def source(self) -> Source:
        return make_source(str(self.path), self.text)

    def admit(self, path: Path) -> None:
        """Refuse an import or a list that lies elsewhere."""
        if self.folder and not path.resolve().is_relative_to(self.folder):
            raise InputError("the workbench reads only below the folder of its grammar")

    def read(self, path: Path) -> str:
        """The text of an import."""
        self.admit(path)
        real = path.resolve()
        if real in self.unsaved:
            return self.unsaved[real]
        if real.exists() and not real.is_file():
            raise InputError("it is not a file")
        return read_text(path)

    def outlines(self) -> list[Outline]:
        """The draft's outline, then those of its imports. Keeping them spares the next parse."""
        root = _outline(self.source, next(iter(_Latest.outlines), None))
        _Latest.outlines = with_imports(root, self.read)
        return _Latest.outlines

    def formatted(self) -> str:
        """Raises `GrammarError`. Under the outline's own name, the text is not parsed again."""
        outline = self.outlines()[0]
        return format_text(self.text, self.path.name if outline.syntax.faults else str(self.path))

    def model(self) -> Model:
        """Raises `GrammarError`. The same files give the same model, with what it has compiled."""
        from structpr.model.model import Model

        sources = [each.source for each in self.outlines()]
        if _Latest.model is None or _Latest.state != (sources, _stamps(_Latest.model)):
            model = Model(read_specification(self.text, self.path, self.read, self.admit))
            if _Latest.model is not None:
                for name in set(model.classes).intersection(_Latest.model.classes):
                    model[name].compiled.take_over(_Latest.model[name].compiled)
            _Latest.model = model
            _Latest.state = sources, _stamps(model)
        return _Latest.model


class _Latest:
    """All that a process keeps from one edit to the next."""

    outlines: ClassVar[list[Outline]] = []
    state: tuple[list[Source], list[tuple[int, int]]]
    model: Model | None = None


def _stamps(model: Model) -> list[tuple[int, int]]:
    """The size and time of each file, by which a changed list or file of patterns shows."""
    found = (path.stat() for path in model.specification.files if path.exists())
    return [(each.st_size, each.st_mtime_ns) for each in found]


def _outline(source: Source, earlier: Outline | None) -> Outline:
    if earlier is not None:
        with suppress(LimitError):
            read = partial(reparse, old_text=earlier.source.text, old=earlier.syntax)
            return Outline(source, hold(source, read))
    return Outline.of(source)


class Finding(NamedTuple):
    """A diagnostic at a place in the draft. One from an imported file stands at its import."""

    diagnostic: Diagnostic
    start: int
    end: int
    imported: bool = False


class Verdict(NamedTuple):
    findings: list[Finding]
    loads: bool = False
    rule: str | None = None


def stopped(error: StructprError) -> Verdict:
    """The verdict on a draft that could not be checked."""
    return Verdict([Finding(Diagnostic("limit", str(error)), 0, 0)])


def diagnose(draft: Draft) -> Verdict:
    try:
        report = draft.model().check()
    except GrammarError as error:
        return Verdict([_placed(each, draft) for each in error.diagnostics])
    except StructprError as error:
        return stopped(error)
    findings = [_placed(each, draft) for each in report.diagnostics]
    return Verdict(findings, True, report.rule)


def _placed(diagnostic: Diagnostic, draft: Draft) -> Finding:
    span = diagnostic.span
    if span is None:
        return Finding(diagnostic, 0, 0)
    if span.source.name == str(draft.path):
        return Finding(diagnostic, span.start, span.end)
    root, *others = _Latest.outlines
    for place, path in root.imports:
        files = (with_imports(each, draft.read) for each in others if each.path == path)
        below = {str(each) for file in next(files, ()) for _, each in file.imports}
        if span.source.name in (str(path), *below):
            return Finding(diagnostic, place.start, place.end, imported=True)
    return Finding(diagnostic, 0, 0, imported=True)


def unguarded(language: Language) -> Language:
    """A class without its guards and conditions, which neither pictures nor generation can keep."""
    from structpr.model.language import Language
    from structpr.relational.attributes.attributed_classes import Attributed
    from structpr.relational.structures import bare

    if not isinstance(language.body, Attributed):
        return language
    return Language(language.compiled.derived(bare))


class Sample(NamedTuple):
    strings: list[str]
    more: bool
    guarded: bool  # whether the class has guards, which may rule some of the strings out

    def title(self, mention: Mention) -> str:
        which = "Shortest strings" if self.more else "All strings" if self.strings else "No strings"
        aside = ", guards aside" if self.guarded else ""
        return f"{which} of this {mention.kind}{aside}"

    def lines(self) -> list[str]:
        return [s if len(s) <= _SHOWN_LENGTH else s[:_SHOWN_LENGTH] + "…" for s in self.strings]


def shortest_strings(draft: Draft, mention: Mention) -> Sample:
    """The first strings that a class, a nonterminal or a state derives."""
    from structpr.bodies.rules import Rules
    from structpr.grammar.generation import generate

    whole = draft.model()[mention.name if mention.kind == "class" else mention.scope]
    language = unguarded(whole)
    body = language.body
    if mention.kind == "class":
        strings = language.generate()
    elif not body.has_rules or mention.name not in whole.compiled.definition.rules.nonterminals:
        raise InputError(f"`{mention.name}` has no rule")
    elif body.beyond and isinstance(body, Rules):  # Only a class can spell out its trees.
        moved = replace(body, grammar=replace(body.grammar, start=mention.name))
        strings = moved.generate(language.compiled.with_body(moved))
    else:
        strings = generate(replace(language.grammar, start=mention.name))
    found = [show(each) for each in islice(strings, _SHOWN_STRINGS + 1)]
    guarded = language is not whole
    return Sample(found[:_SHOWN_STRINGS], len(found) > _SHOWN_STRINGS, guarded)
