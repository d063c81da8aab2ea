"""A `Specification` as `.spr` text that reads back to the same model."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from structpr.bodies.moore_block import MooreOutput, whole_machine
from structpr.classes.definitions import ClassDefinition, Specification
from structpr.core.alphabet import Alphabet, String, show
from structpr.core.costs import Costs, Entry, Number
from structpr.core.diagnostics import Source
from structpr.core.symbols import EVERYTHING, SymbolSet, is_normal
from structpr.dsl.learnt_settings import encode_lines
from structpr.dsl.syntax import is_textbook
from structpr.grammar.chomsky import TYPE_NAMES
from structpr.grammar.notation import block, name_text, number_text, wrapped


def write_specification(specification: Specification) -> str:
    """Imported classes are written out, so that the text stands alone."""
    alphabet = specification.alphabet
    head = encode_lines(specification.encode) if specification.encode else []
    head += specification.domain.lines()
    implied = specification.domain.implies_words
    head += (
        line for line in _alphabet_lines(alphabet) if not (implied and line == "symbols words")
    )
    if specification.decide:
        head.append(f"decide {specification.decide}")
    head += _numbers(neighbours=specification.neighbours)
    if specification.linkage:
        head.append(f"linkage {specification.linkage}")
    head += _numbers(
        max_distance=specification.max_distance, min_posterior=specification.min_posterior
    )
    head += _edit_lines("costs", specification.costs, alphabet)
    for keyword, costs in specification.domain.cost_blocks.items():
        head += _edit_lines(keyword, costs, alphabet)
    head += _edit_lines("noise", specification.noise, alphabet)
    if specification.loss is not None:
        losses = (
            f"{name_text(truth)} -> {name_text(decided)}: {number_text(loss)}"
            for (truth, decided), loss in specification.loss.items()
        )
        head += block("loss", losses)
    names = set(specification.by_name)
    sections = [head]
    sections += (_class_lines("part", each, alphabet, names) for each in specification.parts)
    sections += _classes(specification.classes, alphabet, names)
    text = "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"
    # Rules without any terminal, such as `S -> A*`, would be read as a book prints them.
    return f"notation usual\n{text}" if is_textbook(Source("", text)) else text


def _numbers(**settings: Number | None) -> list[str]:
    given = ((key.replace("_", "-"), value) for key, value in settings.items() if value is not None)
    return [f"{keyword} {number_text(value)}" for keyword, value in given]


def _strings(head: str, strings: Iterable[String]) -> list[str]:
    return wrapped(head, map(show, strings))


def _alphabet_lines(alphabet: Alphabet) -> Iterator[str]:
    if alphabet.words:
        yield "symbols words"
    if alphabet.ignore_case and not alphabet.name:
        yield "ignore-case"
    if alphabet.name:
        yield f"alphabet {alphabet.name}"
    elif alphabet.symbols and alphabet.words:
        # A string would be read in NFC, so characters that this changes go in a set.
        changed = SymbolSet.listing(each for each in alphabet.symbols if not is_normal(each))
        head = f"alphabet {changed.notation(EVERYTHING)}" if changed else "alphabet"
        yield from _strings(head, alphabet.symbols - changed)
    elif alphabet.symbols:
        yield f"alphabet {alphabet.symbols}"


def _edit_lines(keyword: str, table: Costs | None, alphabet: Alphabet) -> list[str]:
    if table is None:
        return []
    return block(keyword, (_edit_line(entry, alphabet) for entry in table.entries))


def _edit_line(entry: Entry, alphabet: Alphabet) -> str:
    def row(sets: Sequence[SymbolSet]) -> str:
        texts = [each.notation(alphabet.universe) for each in sets]
        if alphabet.words or not all(text[0] == '"' and text.isascii() for text in texts):
            return " ".join(texts)
        return f'"{"".join(text[1:-1] for text in texts)}"'

    sides: Sequence[Sequence[SymbolSet]] = [[each] for each in entry.sets]
    if entry.kind == "rewrite":
        sides = entry.rows
    elif entry.kind == "swap" and entry.sets:
        sides = [entry.sets]
    name = "substitute" if entry.kind == "rewrite" else entry.kind
    return f"{name}{' ->'.join(f' {row(side)}' for side in sides)}: {number_text(entry.value)}"


def _classes(
    classes: Sequence[ClassDefinition], alphabet: Alphabet, names: set[str]
) -> Iterator[list[str]]:
    """The outputs of a Moore machine are written as one, unless they have settings."""
    done = 0
    while done < len(classes):
        body = classes[done].body
        group = (
            classes[done : done + len(body.whole.outputs)] if isinstance(body, MooreOutput) else ()
        )
        are_bare = all(each == ClassDefinition(each.name, each.body) for each in group)
        if group and are_bare and (whole := whole_machine(group)):
            yield whole.lines()
            done += len(group)
        else:
            yield _class_lines("class", classes[done], alphabet, names)
            done += 1


def _class_lines(
    keyword: str, definition: ClassDefinition, alphabet: Alphabet, classes: set[str]
) -> list[str]:
    body = definition.body
    declared = definition.declared_type
    kinds = [] if declared is None else [TYPE_NAMES[declared]]
    if body.weighting != "plain":
        kinds.append(body.weighting)
    head = f"{keyword} {name_text(definition.name)}" + (f": {' '.join(kinds)}" if kinds else "")
    rest = _numbers(prior=definition.prior, max_distance=definition.max_distance)
    rest += _edit_lines("costs", definition.costs, alphabet)
    for accepted, examples in groupby(definition.examples, key=lambda each: each.accepted):
        rest += _strings("accepts" if accepted else "rejects", (each.string for each in examples))
    return body.lines(head, rest, classes)
