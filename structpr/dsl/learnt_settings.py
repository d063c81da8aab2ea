"""The statements that learnt models bring: `encode`, `neighbours` and `linkage`."""

from collections.abc import Iterator
from typing import Any

from lark import Token

from structpr.classes.definitions import Specification
from structpr.classes.encoding import FITTED, SETTINGS, Encoding
from structpr.classes.views import View
from structpr.core.diagnostics import Diagnostic
from structpr.core.errors import InputError
from structpr.core.symbols import quote
from structpr.dsl.settings import Statements, read_choice
from structpr.dsl.tokens import subtrees, tokens
from structpr.grammar.notation import number_text

LINKAGES = ("nearest", "average")


def read_neighbours(statements: Statements) -> int | None:
    if (node := statements.one("neighbours")) is None:
        return None
    (token,) = tokens(node)
    if token.isascii() and token.isdecimal() and len(token) < 10 and int(token):
        return int(token)
    message = f"`neighbours` must be a whole number from 1, not `{token:.30}`"
    statements.reader.fault("number", message, token)
    return None


def voting_faults(file: Specification) -> Iterator[Diagnostic]:
    if file.neighbours and file.linkage == "average":
        message = "`linkage average` takes all etalons, not a few"
        mend = "remove it, or `neighbours`"
        yield Diagnostic("choice", message, file.spans.get("linkage"), mend)
    keyword = "neighbours" if file.neighbours else "linkage"
    other = next((each for each in file.classes if not each.body.etalons), None)
    if other and (file.neighbours or file.linkage == "average"):
        message = f"`{keyword}` is for classes of etalons, and {quote(other.name)} is not one"
        yield Diagnostic("misplaced", message, file.spans.get(keyword))


def read_value(token: Token) -> bool | float | str:
    if token.lower() in ("true", "false"):
        return token.lower() == "true"
    try:
        top, _, bottom = token.partition("/")
        number = float(top) / float(bottom or 1)
    except (ValueError, ZeroDivisionError):
        return str(token)
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


def read_encode(statements: Statements) -> Encoding | None:
    reader = statements.reader
    node = statements.one("encode")
    kind = node and read_choice(reader, tokens(node)[0], list(SETTINGS), "an encoder")
    if not node or not kind:
        return None
    settings: dict[str, Any] = {}
    before = len(reader.faults)
    for option in subtrees(node):
        key, *numbers = tokens(option)
        spelt = [name.replace("_", "-") for name in SETTINGS[kind]]
        if not (word := read_choice(reader, key, spelt, f"a setting of `{kind}`")):
            continue
        name = word.replace("-", "_")
        values = list(map(read_value, numbers))
        setting = SETTINGS[kind][name]
        try:
            if name in settings and setting.shape in ("one", "list"):
                raise InputError(f"`{word}` is set already")
            if setting.shape == "one" and len(values) > 1:
                raise InputError(f"`{word}` takes one value")
            given: object = values[0] if setting.shape == "one" else values
            if setting.shape == "rows":
                given = [*settings.get(name, ()), values]
            elif setting.shape == "views":
                given = [*settings.get(name, ()), View.parse(numbers)]
            settings[name] = setting.checked(word, given)
        except InputError as error:
            reader.fault("number", str(error), option)
    if kind in FITTED and FITTED[kind] not in settings and len(reader.faults) == before:
        message = f"`encode {kind}` needs `{FITTED[kind].replace('_', '-')}`"
        reader.fault("undefined", message, node, "`structpr learn --encode` finds it from examples")
    if kind == "cosine" and not reader.alphabet.words:
        reader.fault("misplaced", "`encode cosine` gives words", node, "add `symbols words`")
    for view in settings.get("view", ()):
        if view.channel > settings.get("channels", 1):
            message = (
                f"the view {view.number} is of channel {view.channel}, which is beyond the last"
            )
            reader.fault("number", message, node, "say how many there are, as in `channels: 3`")
    return Encoding(kind, settings)


def encode_lines(encoding: Encoding) -> list[str]:
    lines = [f"encode {encoding.kind} {{"]
    for name, value in encoding.settings.items():
        shape = SETTINGS[encoding.kind][name].shape
        if shape == "views":
            lines += (f"  {name}: {view}" for view in value)
            continue
        for row in filter(None, {"one": [[value]], "list": [value], "rows": value}[shape]):
            texts = (str(x).lower() if isinstance(x, bool) else number_text(x) for x in row)
            lines.append(f"  {name.replace('_', '-')}: {' '.join(texts)}")
    return [*lines, "}"]
