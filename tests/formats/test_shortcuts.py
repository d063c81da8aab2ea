"""The quick ways through large files give what the plain readers and the plain writer give."""

import gzip
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from structpr.core.batch import Batch, PackedStrings
from structpr.core.errors import InputError
from structpr.formats import files, sequences, tables
from structpr.formats.decimals import NumberParser
from structpr.formats.numbers import read_numbers
from structpr.formats.records import ReadOptions, read_records
from structpr.formats.rows import RowWriter

ENDS = st.sampled_from(["\n", "\r\n", "\r"])
USUAL_CELLS = st.sampled_from(["a", "b c", '"d"', "e" * 70])
ODD_CELLS = st.text('a ",\t\né', max_size=4)
USUAL_NUMBERS = st.sampled_from(["1", "-2.5", "1e-3", " 7 ", "0.1234567890123456789", "+.5"])
ODD_NUMBERS = st.sampled_from(
    [
        "",
        "NA",
        "nan",
        "inf",
        "1e999",
        "1_0",
        "1,5",
        "1.250",
        "0x1",
        "−1",
        '"3"',
        "٣",
        "#",
        "1\n",
        "1d2",
    ]
)


@st.composite
def texts(draw, header, usual, odd):
    """Rows that are plain but for a few cells."""
    width = len(header)
    cells = draw(st.lists(usual, min_size=8 * width, max_size=8 * width))
    for at, cell in draw(st.lists(st.tuples(st.integers(0, len(cells) - 1), odd), max_size=2)):
        cells[at] = cell
    rows = [header, *(cells[at : at + width] for at in range(0, len(cells), width))]
    end = draw(ENDS)
    return end.join(map(draw(st.sampled_from(",;\t")).join, rows)) + draw(
        st.sampled_from(["", end])
    )


def outcome(read, *patches):
    with pytest.MonkeyPatch.context() as patch:
        for each in ((files, "_PIECE", 40), (files, "CHUNK_SIZE", 40), *patches):
            patch.setattr(*each)
        try:
            return read()
        except InputError as error:
            return str(error)


@settings(max_examples=150)
@given(
    st.sampled_from([["string"], ["id", "note", "string"]]).flatmap(
        lambda header: texts(header, USUAL_CELLS, ODD_CELLS)
    )
)
def test_packed_cells_are_those_of_the_table(save, text):
    def read():
        chunks = read_records(save(text), ReadOptions(packed=True))
        return [row for x in chunks for row in zip(x.lines, x.ids, x.strings, strict=True)]

    packed, plain = (outcome(read, (sequences, "LEAST_PACKED", least)) for least in (1, 10**9))
    assert packed == plain


def test_a_large_table_with_quotes_stays_packed(save):
    path = save('"id","string"\r\n' + '"r1","a b"\r\n' * 20_000)
    (records,) = read_records(path, ReadOptions(packed=True))
    assert isinstance(records.strings, PackedStrings)
    assert list(records.strings) == ["a b"] * 20_000


@settings(max_examples=150)
@given(texts(["x", "class", "y"], USUAL_NUMBERS, ODD_NUMBERS))
def test_numbers_from_numpy_are_those_of_the_parser(save, text):
    def read():
        table = read_numbers(save(text))
        return table.values.tobytes(), table.labels, table.lines

    assert outcome(read) == outcome(read, (NumberParser, "cut_columns", lambda *_: None))


@given(
    st.lists(st.text('a "\\,=-1\t\x7f', max_size=3), min_size=1, max_size=2),
    st.sampled_from(["tsv", "csv", "jsonl"]),
)
@settings(max_examples=200)
def test_packed_ids_are_written_as_others_are(ids, format):
    def written(column):
        stream = io.TextIOWrapper(io.BytesIO(), newline="\n")
        with RowWriter(stream, ["id", "class"], format) as writer:
            writer.write(column, ["x"], index=np.zeros(len(ids), np.intp))
        return stream.buffer.getvalue()

    assert written(PackedStrings(Batch.pack(ids))) == written(ids)


@given(st.text("a\r\né", max_size=40), st.sampled_from(["utf-8", "utf-16"]), st.integers(1, 9))
def test_blocks_are_numbered_alike_wherever_pieces_end(text, encoding, piece):
    def read():
        return list(files.text_blocks(files.as_stream([text.encode(encoding)]), encoding))

    patches = (files, "_PIECE", piece), (files, "CHUNK_SIZE", 3), (files, "_MANY", 1)
    above = ""
    for line, block in outcome(read, *patches):
        assert line == 1 + above.replace("\r\n", "\n").replace("\r", "\n").count("\n")
        assert not (above.endswith("\r") and block.startswith("\n"))
        above += block
    assert above == text


ODD_LINES = ["", '"b"', "{", "}", '{"string": "\\ud800"}', ' {"id": 2}', "{} 1"]
JSON_LINES = st.sampled_from(['{"string": "a", "id": 1}'] * 9 + ODD_LINES)


@given(st.lists(JSON_LINES, max_size=8))
def test_objects_that_are_scanned_at_once_are_those_of_each_line(save, lines):
    def read():
        return list(read_records(save("\n".join(lines), "a.jsonl")))

    assert outcome(read) == outcome(read, (tables, "bare_objects", lambda _: None))


USUAL_LINES = st.sampled_from([b"ACGT", b"ACGT" * 20, b">r1", b">r2 note", b""])
ODD_BYTES = st.sampled_from([b"\0", b"\xff", "é".encode(), b"\r", b" ", b"\t", b">", b";", b"\n"])
ODD_BYTES |= st.sampled_from([b"\x17", b"\f", b"\x1c"])


@settings(max_examples=200)
@given(
    st.lists(USUAL_LINES, min_size=20, max_size=40),
    st.lists(st.tuples(st.integers(0, 600), ODD_BYTES), max_size=2),
    st.sampled_from(["a.txt", "a.fa", "a.fa.gz"]),
    st.sampled_from(["", " \t"]),
)
def test_packed_bytes_give_the_records_or_the_fault_of_the_text(save, lines, odds, name, padding):
    content = bytearray(b"\n".join([b">r0", *lines]))
    for at, odd in odds:
        content[at:at] = odd
    path = save(gzip.compress(content) if name.endswith(".gz") else bytes(content), name)

    def read():
        chunks = read_records(path, ReadOptions(packed=True, padding=padding))
        return [row for each in chunks for row in zip(each.ids, each.strings, strict=True)]

    packed, plain = (
        outcome(read, (files, "CHUNK_SIZE", 200), (sequences, "LEAST_PACKED", least))
        for least in (1, 10**9)
    )
    assert packed == plain


@pytest.mark.parametrize("neighbour", ["r", "r note"])
@pytest.mark.parametrize("least", [1, 10**9])
@pytest.mark.parametrize("template", [">{}\nAC\n", "@{}\nAC\n+\nII\n"])
@pytest.mark.parametrize(("header", "name"), [("a\x01b", "a\x01b"), ("a\fb", "a"), ("a\tb", "a")])
def test_a_name_ends_at_the_first_blank(save, template, header, name, neighbour, least):
    path = save("".join(map(template.format, [header, neighbour, neighbour])), "reads")

    def read():
        return [x for each in read_records(path, ReadOptions(packed=True)) for x in each.ids]

    assert outcome(read, (sequences, "LEAST_PACKED", least)) == [name, "r", "r"]


@pytest.mark.parametrize("blank", "\t\v\f\x1c\x1d\x1e\x1f \x85\xa0")
def test_every_blank_is_one_without_a_space_nearby(save, blank):
    (lines,) = read_records(save(f"a\n{blank}\nb\n", "a.txt"), ReadOptions(numbered=True))
    assert (lines.strings, lines.lines) == (["a", "b"], [1, 3])
    (fasta,) = read_records(save(f">r{blank}note\nA{blank}C\n", "a.fa"))
    assert (fasta.ids, fasta.strings) == (["r"], ["AC"])
