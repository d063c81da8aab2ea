import pytest
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from tests.workbench.drivers import SLOW, editing

# U+2028 and the form feed end a line for Python, but not for an editor.
TEXT = '# é\u2028\f😀\r\nS -> "😀é" Tail | ε\r\nTail -> "語" S  # 😀\r\n'


@pytest.fixture(scope="module")
def editor():
    with editing("--timeout", "60") as session:
        yield session


@pytest.fixture
def path(tmp_path):
    return tmp_path / "größe 1.spr"


def corners(place):
    return place.start.line, place.start.character, place.end.line, place.end.character


def edited(text, edits):
    """The edits applied as an editor would, which counts in UTF-16."""
    data = text.encode("utf-16-le")
    starts = [0, *(at + 2 for at in range(0, len(data), 2) if data[at : at + 2] == b"\n\0")]
    for edit in sorted(edits, key=lambda edit: corners(edit.range), reverse=True):
        start, end = (starts[p.line] + 2 * p.character for p in (edit.range.start, edit.range.end))
        data = data[:start] + edit.new_text.encode("utf-16-le") + data[end:]
    return data.decode("utf-16-le")


def definition(editor, path, *position):
    found = editor.request(lsp.TEXT_DOCUMENT_DEFINITION, lsp.DefinitionParams, path, *position)
    return [(each.uri, corners(each.range)) for each in found]


def hover(editor, path, *position):
    found = editor.request(lsp.TEXT_DOCUMENT_HOVER, lsp.HoverParams, path, *position)
    return found and found.contents.value


def rename(editor, path, *position, to):
    method = lsp.TEXT_DOCUMENT_RENAME
    return editor.request(method, lsp.RenameParams, path, *position, new_name=to).changes


def test_diagnostics_come_and_go_as_one_types(editor, path):
    (fault,) = editor.type(path, TEXT.replace("Tail |", "Tial |"))
    assert (corners(fault.range), fault.code, fault.severity) == ((1, 11, 1, 15), "undefined", 1)
    assert fault.message == "`Tial` has no rule\nhelp: did you mean `Tail`?"
    assert editor.type(path, TEXT) == []
    found = editor.type(path, TEXT + 'Idle -> "x"\r\naccepts "😀"')
    assert [(each.code, each.severity) for each in found] == [("unreachable", 2), ("example", 1)]
    assert corners(found[1].range) == (4, 8, 4, 12)


def test_of_many_quick_edits_the_last_one_counts(editor, path):
    for length in range(len(TEXT)):
        editor.send(path, TEXT[:length])
    assert editor.type(path, TEXT) == []


def test_definition_references_and_rename(editor, path):
    editor.send(path, TEXT)
    assert definition(editor, path, 1, 11) == [(path.as_uri(), (2, 0, 2, 4))]
    context = lsp.ReferenceContext(include_declaration=False)
    uses = editor.request(
        lsp.TEXT_DOCUMENT_REFERENCES, lsp.ReferenceParams, path, 2, 0, context=context
    )
    assert [corners(each.range) for each in uses] == [(1, 11, 1, 15)]
    prepare = (lsp.TEXT_DOCUMENT_PREPARE_RENAME, lsp.PrepareRenameParams, path)
    assert editor.request(*prepare, 1, 10) is None
    assert corners(editor.request(*prepare, 1, 15)) == (1, 11, 1, 15)
    changes = rename(editor, path, 1, 12, to="Ending")
    assert edited(TEXT, changes[path.as_uri()]) == TEXT.replace("Tail", "Ending")
    with pytest.raises(JsonRpcException, match="`S` is taken"):
        rename(editor, path, 1, 12, to="S")


def test_formatting(editor, path):
    def edits(text):
        editor.send(path, text)
        options, method = lsp.FormattingOptions(4, True), lsp.TEXT_DOCUMENT_FORMATTING
        return editor.request(method, lsp.DocumentFormattingParams, path, options=options)

    tidy = TEXT.replace("S ->", "S    ->")
    assert edited(TEXT[:-2], edits(TEXT[:-2])) == tidy
    assert edited("\ufeffS->ε", edits("\ufeffS->ε")) == "\ufeffS -> ε\n"
    assert not edits(tidy)
    assert not edits('S->("a"')


def test_semantic_colours(editor, path):
    editor.send(path, 'S -> "😀" | # é\n ["a"\n"b"]')
    method = lsp.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL
    data = editor.request(method, lsp.SemanticTokensParams, path).data
    legend = editor.capabilities.semantic_tokens_provider.legend.token_types
    assert [(*data[at : at + 3], legend[data[at + 3]]) for at in range(0, len(data), 5)] == [
        (0, 0, 1, "variable"),
        (0, 2, 2, "operator"),
        (0, 3, 4, "string"),
        (0, 5, 1, "operator"),
        (0, 2, 3, "comment"),
        (1, 1, 4, "regexp"),
        (1, 0, 4, "regexp"),
    ]


def test_completion_and_outline(editor, path):
    editor.send(path, 'class c {\nTail -> ε\nS -> "😀" Ta\n}')
    items = editor.request(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionParams, path, 2, 12)
    assert [each.label for each in items] == ["Tail", "S", "ε"]
    assert corners(items[0].text_edit.range) == (2, 10, 2, 12)
    (found,) = editor.request(lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL, lsp.DocumentSymbolParams, path)
    assert (found.name, [each.name for each in found.children]) == ("c", ["Tail", "S"])


def test_hover_gives_the_shortest_strings_even_while_the_file_has_an_error(editor, path):
    text = 'class c { S -> "(" S ")" | T\nT -> "a" | "bb" }'
    assert editor.type(path, text) == []
    assert hover(editor, path, 1, 0) == 'All strings of this nonterminal\n```spr\n"a"\n"bb"\n```'
    shortest = '\n```spr\n"a"\n"bb"\n"(a)"\n"(bb)"\n'
    assert hover(editor, path, 0, 6).startswith("Shortest strings of this class" + shortest)
    assert hover(editor, path, 0, 16) is None
    assert editor.type(path, text + "\n%")
    assert "before the present errors" + shortest in hover(editor, path, 0, 10)


PARTS = """part code = etalons "ab" "cd" { max-distance 1 }
class read {
  Read -> code umi:/.{2}/ tail:Rest other:code
  Rest -> "x"
}
"""


def test_a_part_is_found_renamed_described_and_offered(editor, path):
    assert editor.type(path, PARTS) == []
    assert definition(editor, path, 2, 11) == [(path.as_uri(), (0, 5, 0, 9))]
    assert hover(editor, path, 2, 11).endswith('\n"ab"\n"cd"\n```')
    changes = rename(editor, path, 0, 6, to="cell")
    assert edited(PARTS, changes[path.as_uri()]) == PARTS.replace("code", "cell")
    found = editor.request(lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL, lsp.DocumentSymbolParams, path)
    assert [each.name for each in found] == ["code", "read"]
    items = editor.request(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionParams, path, 2, 12)
    assert "code" in [each.label for each in items]
    (fault,) = editor.type(path, PARTS.replace("max-distance 1", 'accepts "zz"'))
    assert (fault.code, corners(fault.range)) == ("example", (0, 40, 0, 44))


def test_a_label_is_no_name_and_what_it_labels_is(editor, path):
    assert editor.type(path, PARTS) == []
    prepare = (lsp.TEXT_DOCUMENT_PREPARE_RENAME, lsp.PrepareRenameParams, path)
    assert editor.request(*prepare, 2, 27) is None
    assert definition(editor, path, 2, 32) == [(path.as_uri(), (3, 2, 3, 6))]
    changes = rename(editor, path, 2, 32, to="End")
    assert edited(PARTS, changes[path.as_uri()]) == PARTS.replace("Rest", "End")
    items = editor.request(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionParams, path, 2, 33)
    assert {each.label: corners(each.text_edit.range) for each in items}["Rest"] == (2, 31, 2, 33)
    method = lsp.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL
    editor.send(path, 'S -> umi:"a"')
    data = editor.request(method, lsp.SemanticTokensParams, path).data
    legend = editor.capabilities.semantic_tokens_provider.legend.token_types
    assert (data[12], legend[data[13]]) == (4, "enumMember")
    (fault,) = editor.type(path, PARTS.replace("umi:", "score:"))
    assert (fault.code, fault.range.start.line) == ("field", 2)


def test_imports_are_followed_in_both_directions_and_unsaved_text_counts(editor, tmp_path):
    main, parts, shut = (tmp_path / f"{name}.spr" for name in ("main", "parts", "shut"))
    parts.write_text("class digit = /[0-9]/")
    shut.write_text('import "main.spr"\nclass other { S -> "x" digit }')
    text = 'import "parts.spr"\nS -> digit digit'
    assert editor.type(main, text) == []
    assert definition(editor, main, 1, 5) == [(parts.as_uri(), (0, 6, 0, 11))]
    assert definition(editor, main, 0, 9) == [(parts.as_uri(), (0, 0, 0, 0))]
    changes = rename(editor, main, 1, 5, to="figure")
    for file, old in {main: text, parts: parts.read_text(), shut: shut.read_text()}.items():
        assert edited(old, changes[file.as_uri()]) == old.replace("digit", "figure")
    editor.send(parts, "class digit = /[0-9]/\nprior x")
    fault = editor.diagnostics(main)[0]
    assert (corners(fault.range), fault.message[:14]) == ((0, 7, 0, 18), "in parts.spr: ")
    assert fault.related_information[0].location.range.start.line == 1


def test_a_slow_grammar_is_cancelled_and_columns_may_count_bytes(path):
    with editing("--timeout", "1", encodings=["utf-8"]) as editor:
        (fault,) = editor.type(path, SLOW)
        assert "took over 1 s and was cancelled" in fault.message
        (fault,) = editor.type(path, 'S -> "😀é" T')
        assert corners(fault.range) == (0, 14, 0, 15)
