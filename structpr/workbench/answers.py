"""What the page shows beside the pictures, as data for JSON. All this runs in a worker."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from difflib import unified_diff
from typing import TYPE_CHECKING

from structpr.bodies.machine_body import MachineBody
from structpr.core.alphabet import String, show
from structpr.core.errors import StructprError
from structpr.core.symbols import quote
from structpr.dsl.colours import stretches
from structpr.dsl.completion import completions
from structpr.dsl.typed import typed_string
from structpr.workbench.drafts import Draft, diagnose, shortest_strings
from structpr.workbench.questions import Question

if TYPE_CHECKING:
    from structpr.automata.machine_runs import MachineRun
    from structpr.model.explanation import Explanation
    from structpr.model.model import Model

_MOST_EXAMPLES = 6
_SCORES = {"exact": "match", "nearest": "distance", "bayes": "posterior", "fuzzy": "grade"}


def _browser_offsets(text: str) -> Callable[[int], int]:
    """A browser counts a character beyond U+FFFF as two."""
    doubles = [found.start() for found in re.finditer("[\U00010000-\U0010ffff]", text)]
    return lambda offset: offset + bisect_left(doubles, offset)


def check(draft: Draft, _: Question) -> dict[str, object]:
    verdict = diagnose(draft)
    source = draft.source
    offset = _browser_offsets(source.text)
    findings = []
    for found, start, end, imported in verdict.findings:
        place = ":".join(map(str, source.position(start)))
        if imported:
            place = str(found.span).removeprefix(str(draft.path.parent)).lstrip("/\\")
        findings.append(
            {"severity": found.severity, "message": found.message, "mend": found.mend}
            | {"place": place, "start": offset(start), "end": offset(end)}
        )
    answer: dict[str, object] = {"findings": findings, "loads": verdict.loads, "rule": verdict.rule}
    if not verdict.loads:
        return answer
    model = draft.model()
    classes = [(name, [str(model[name].compiled.type)]) for name in model]
    padding = model[model.classes[0]].compiled.file.padding
    return answer | {"classes": classes, "examples": _examples(model), "padding": padding}


def descriptions(draft: Draft, _: Question) -> dict[str, object]:
    """All that `structpr check` says of each class, which takes too long for every keystroke."""
    return {"classes": list(draft.model().check().classes.items())}


def _examples(model: Model) -> list[str]:
    """Trial strings to begin with: the first example of each class, and then the second."""
    groups = [each.examples for each in model.specification.classes]
    strings = (group[n].string for n in range(_MOST_EXAMPLES) for group in groups if group[n:])
    typed = (s if isinstance(s, str) else model.alphabet.join(s) for s in strings)
    texts = (each if isinstance(each, str) else show(each) for each in typed)
    return [each for each in dict.fromkeys(texts) if each.isprintable()][:_MOST_EXAMPLES]


def colours(draft: Draft, _: Question) -> dict[str, object]:
    """The roles of the text, and where each class and each rule starts."""
    outline = draft.outlines()[0]
    offset = _browser_offsets(outline.source.text)
    heads = (each for each in outline.mentions if each.defines)
    return {
        "stretches": [
            (offset(start), offset(end), role) for start, end, role in stretches(outline)
        ],
        "heads": sorted((offset(m.start), m.scope or m.name, m.scope and m.name) for m in heads),
    }


def formatted(draft: Draft, _: Question) -> dict[str, str]:
    return {"text": draft.formatted()}


def choices(draft: Draft, question: Question) -> dict[str, object]:
    """The word before the cursor, and the completions that begin with it."""
    start, found = completions(draft.outlines(), question.at)
    word = draft.text[start : question.at]
    if draft.folder and any(each.kind == "file" for each in found):
        listed = draft.path.parent / draft.text[:start].rpartition('"')[2]
        if not listed.resolve().is_relative_to(draft.folder):
            found = []
    fitting = [each for each in found if each.text.lower().startswith(word.lower())]
    return {"word": word, "choices": fitting}


def sample(draft: Draft, question: Question) -> dict[str, object]:
    """The shortest strings of the name under the pointer."""
    mention = draft.outlines()[0].at(question.at)
    if mention is None:
        return {}
    found = shortest_strings(draft, mention)
    return {"title": found.title(mention), "strings": found.lines()}


def differences(draft: Draft, question: Question) -> dict[str, list[str]]:
    """The lines in which the draft differs from the file's text, which is the one string."""
    stored = "".join(question.strings)
    lines = unified_diff(stored.split("\n"), draft.text.split("\n"), n=1, lineterm="")
    return {"lines": list(lines)[2:]}


def verdicts(draft: Draft, question: Question) -> dict[str, object]:
    """The class of each trial string, which can be known long before its repair."""
    model = draft.model()
    # With a class named, no search for the nearest one is made.
    return _rows(model, question, lambda string: _verdict(model.explain(string, model.classes[0])))


def trials(draft: Draft, question: Question) -> dict[str, object]:
    """The class, the alignment and the fields of each trial string."""
    model = draft.model()
    return _rows(model, question, lambda string: _row(model.explain(string)))


def _rows(
    model: Model, question: Question, row: Callable[[String], dict[str, object]]
) -> dict[str, object]:
    rows = list[dict[str, object]]()
    rule = model.decider().rule
    for line in question.strings:
        try:
            rows.append(row(typed_string(line, model.alphabet)))
        except StructprError as error:
            rows.append({"error": str(error)})
    return {"score": _SCORES[rule], "rows": rows, "words": model.alphabet.words}


def _verdict(explanation: Explanation) -> dict[str, object]:
    decided = explanation.label is not None
    return {
        "label": explanation.label,
        "status": explanation.status,
        "score": f"{explanation.score:.4g}" if decided else "",
        "tied": list(explanation.tied),
    }


def _row(explanation: Explanation) -> dict[str, object]:
    row = _verdict(explanation) | {"against": explanation.language.name}
    try:
        row["cost"] = f"{explanation.cost:.6g}"
        row["alignment"] = _alignment(explanation)
        row["unmet"] = explanation.unmet
        if isinstance(explanation.language.body, MachineBody) and (run := explanation.run):
            row["run"] = _outcome(run)
        row["fields"] = list(_fields(explanation))
    except StructprError as error:  # some classes decide, and yet cannot repair
        row["note"] = str(error)
    return row


def _outcome(run: MachineRun) -> str:
    """What a run adds to the row's class."""
    if run.output is not None:
        return f"gives {quote(run.output)}"
    return "" if run.status == "accepted" else run.verdict


def _fields(explanation: Explanation) -> Iterator[dict[str, object]]:
    """Each occurrence of a field in an accepted string. An ambiguous one has no value."""
    found = [] if explanation.label is None else explanation.fields
    for name, value, observed, start, end, cost in found:
        where = f"{quote(observed)} at {start}-{end}, cost {cost:.6g}"
        yield {"name": name, "value": value, "repaired": cost > 0, "text": where}


def _alignment(explanation: Explanation) -> list[dict[str, object]] | None:
    edits = explanation.alignment
    return None if edits is None else [edit._asdict() | {"text": str(edit)} for edit in edits]
