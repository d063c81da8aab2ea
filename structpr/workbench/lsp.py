"""The language server: what it answers to each request."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Protocol, get_args

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from structpr.core.diagnostics import Span
from structpr.core.errors import GrammarError, StructprError
from structpr.dsl.colours import Role, stretches
from structpr.dsl.completion import completions
from structpr.dsl.names import Mention, Outline, mentions_of, renaming
from structpr.dsl.syntax import make_source
from structpr.workbench.drafts import Draft, shortest_strings
from structpr.workbench.editor import Editor
from structpr.workbench.worker import OutdatedError

_TOKEN_TYPES = {
    "option": "enumMember",
    "name": "variable",
    "terminal": "string",
    "pattern": "regexp",
}
_LEGEND = lsp.SemanticTokensLegend([_TOKEN_TYPES.get(role, role) for role in get_args(Role)], [])
_ITEM_KINDS = {
    "keyword": lsp.CompletionItemKind.Keyword,
    "option": lsp.CompletionItemKind.EnumMember,
    "class": lsp.CompletionItemKind.Class,
    "terminal": lsp.CompletionItemKind.Constant,
    "file": lsp.CompletionItemKind.File,
}
_AboutDocument = (
    lsp.DidOpenTextDocumentParams | lsp.DidChangeTextDocumentParams | lsp.DidSaveTextDocumentParams
)


class _AtCursor(Protocol):
    text_document: lsp.TextDocumentIdentifier
    position: lsp.Position


def _refusal(error: StructprError) -> JsonRpcException:
    return JsonRpcException(str(error), lsp.LSPErrorCodes.RequestFailed.value)


def _cursor(ls: Editor, params: _AtCursor) -> tuple[list[Outline], int]:
    """The outlines of a request's document and its imports, and the offset of its position."""
    files = ls.draft(params.text_document.uri).outlines()
    return files, ls.positions(files[0].source).offset(params.position)


def _span(file: Outline, mention: Mention) -> Span:
    return Span(file.source, mention.start, mention.end)


def initialized(ls: Editor, _: lsp.InitializedParams) -> None:
    ls.in_background(ls.checker.start())


def changed(ls: Editor, params: _AboutDocument) -> None:
    """A document has been opened, edited or saved."""
    ls.in_background(ls.check(params.text_document.uri))


def closed(ls: Editor, params: lsp.DidCloseTextDocumentParams) -> None:
    ls.last_sound.pop(params.text_document.uri, None)
    ls.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(params.text_document.uri, []))
    ls.in_background(ls.check())


async def formatting(ls: Editor, params: lsp.DocumentFormattingParams) -> list[lsp.TextEdit] | None:
    draft = ls.draft(params.text_document.uri)
    try:
        topic = "format", draft.path
        formatted = await ls.checker.run(topic, Draft.formatted, draft, size=len(draft.text))
    except (OutdatedError, GrammarError):
        return None  # the diagnostics say why, and format-on-save should not nag
    except StructprError as error:
        raise _refusal(error) from None
    whole = ls.positions(draft.source).range(0, len(draft.text))
    if formatted == draft.text:
        return []
    return [lsp.TextEdit(whole, formatted.removeprefix("\ufeff"))]


def colours(ls: Editor, params: lsp.SemanticTokensParams) -> lsp.SemanticTokens:
    outline = ls.draft(params.text_document.uri).outlines()[0]
    positions = ls.positions(outline.source)
    text = outline.source.text
    roles = get_args(Role)
    data = list[int]()
    last = lsp.Position(0, 0)
    last_offset = 0
    one_line = re.compile(".+")
    for start, end, role in stretches(outline):
        for part in one_line.finditer(text, start, end):
            between = text[last_offset : part.start()]
            if "\n" in between or not data:
                place = positions.position(part.start())
                data += (place.line - last.line, place.character)
                last = place
            else:
                data += (0, positions.length(between))
            data += (positions.length(part[0]), roles.index(role), 0)
            last_offset = part.start()
    return lsp.SemanticTokens(data)


def definition(ls: Editor, params: lsp.DefinitionParams) -> list[lsp.Location] | None:
    files, offset = _cursor(ls, params)
    for span, path in files[0].imports:
        if span.start <= offset <= span.end and path.is_file():
            return [ls.location(Span(make_source(str(path), ""), 0, 0))]
    if not (mention := files[0].at(offset)):
        return None
    places = mentions_of(mention, files)
    if mention.kind == "state":  # which has no one definition: its first arc out will do
        return [ls.location(_span(*places[0]))]
    return [ls.location(_span(file, each)) for file, each in places if each.defines]


def references(ls: Editor, params: lsp.ReferenceParams) -> list[lsp.Location] | None:
    files, offset = _cursor(ls, params)
    if not (mention := files[0].at(offset)):
        return None
    files = ls.project(params.text_document.uri) if mention.kind == "class" else files
    return [
        ls.location(_span(file, each))
        for file, each in mentions_of(mention, files)
        if params.context.include_declaration or not each.defines
    ]


def prepare_rename(ls: Editor, params: lsp.PrepareRenameParams) -> lsp.Range | None:
    files, offset = _cursor(ls, params)
    mention = files[0].at(offset)
    return ls.location(_span(files[0], mention)).range if mention else None


def rename(ls: Editor, params: lsp.RenameParams) -> lsp.WorkspaceEdit | None:
    files, offset = _cursor(ls, params)
    if not (mention := files[0].at(offset)):
        return None
    files = ls.project(params.text_document.uri) if mention.kind == "class" else files
    try:
        replacements = renaming(mention, params.new_name, files)
    except StructprError as error:
        raise _refusal(error) from None
    changes: dict[str, list[lsp.TextEdit]] = {}
    for span, spelling in replacements:
        place = ls.location(span)
        changes.setdefault(place.uri, []).append(lsp.TextEdit(place.range, spelling))
    return lsp.WorkspaceEdit(changes)


def complete(ls: Editor, params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
    files, offset = _cursor(ls, params)
    start, choices = completions(files, offset)
    word = ls.positions(files[0].source).range(start, offset)
    return [
        lsp.CompletionItem(
            text,
            kind=_ITEM_KINDS.get(kind, lsp.CompletionItemKind.Variable),
            detail=kind,
            filter_text="epsilon" if text == "ε" else None,
            text_edit=lsp.TextEdit(word, text),
        )
        for text, kind in choices
    ]


def symbols(ls: Editor, params: lsp.DocumentSymbolParams) -> list[lsp.DocumentSymbol]:
    outline = ls.draft(params.text_document.uri).outlines()[0]
    place = ls.positions(outline.source).range
    members: dict[str, dict[str, lsp.DocumentSymbol]] = {}
    for each in outline.mentions:
        if each.defines and each.kind != "class":
            at = place(each.start, each.end)
            symbol = lsp.DocumentSymbol(each.name, lsp.SymbolKind.Variable, at, at)
            members.setdefault(each.scope, {}).setdefault(each.name, symbol)
    found = []
    for each, span in outline.classes:
        own = list(members.get(each.name, {}).values())
        if each.start == each.end:
            found += own
        elif each.name.strip():
            whole, name = place(span.start, span.end), place(each.start, each.end)
            found.append(
                lsp.DocumentSymbol(each.name, lsp.SymbolKind.Class, whole, name, children=own)
            )
    return found


async def hover(ls: Editor, params: lsp.HoverParams) -> lsp.Hover | None:
    uri = params.text_document.uri
    files, offset = _cursor(ls, params)
    if not (mention := files[0].at(offset)):
        return None
    draft = ls.draft(uri)
    place = ls.location(_span(files[0], mention)).range
    sound = ls.last_sound.get(uri, draft.text)
    generate = partial(ls.generator.run, "hover", shortest_strings, size=len(draft.text))
    try:
        try:
            note = ""
            found = await generate(draft, mention)
        except GrammarError:
            note = ", before the present errors"
            draft = replace(draft, text=sound)
            found = await generate(draft, mention)
    except (OutdatedError, GrammarError):
        return None
    except StructprError as error:
        return None if note else lsp.Hover(lsp.MarkupContent(lsp.MarkupKind.PlainText, str(error)))
    lines = found.lines()
    # Each line starts with a quote or a bracket, so none can end the fence.
    block = "\n".join(["```spr", *lines, "```"] if lines else [])
    text = f"{found.title(mention)}{note}\n{block}"
    return lsp.Hover(lsp.MarkupContent(lsp.MarkupKind.Markdown, text), place)


def language_server(seconds: float) -> Editor:
    """A server that gives up on a check after so many seconds."""
    server = Editor(seconds)
    answers: dict[str, Callable[..., object]] = {
        lsp.INITIALIZED: initialized,
        lsp.TEXT_DOCUMENT_DID_OPEN: changed,
        lsp.TEXT_DOCUMENT_DID_CHANGE: changed,
        lsp.TEXT_DOCUMENT_DID_SAVE: changed,
        lsp.TEXT_DOCUMENT_DID_CLOSE: closed,
        lsp.TEXT_DOCUMENT_FORMATTING: formatting,
        lsp.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL: colours,
        lsp.TEXT_DOCUMENT_DEFINITION: definition,
        lsp.TEXT_DOCUMENT_REFERENCES: references,
        lsp.TEXT_DOCUMENT_PREPARE_RENAME: prepare_rename,
        lsp.TEXT_DOCUMENT_RENAME: rename,
        lsp.TEXT_DOCUMENT_COMPLETION: complete,
        lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL: symbols,
        lsp.TEXT_DOCUMENT_HOVER: hover,
    }
    for method, answer in answers.items():
        server.feature(method, _LEGEND if answer is colours else None)(answer)
    return server
