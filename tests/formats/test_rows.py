import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from structpr.formats.rows import FORMATS, RowWriter
from structpr.formats.tables import open_table


class Terminal(io.StringIO):
    def isatty(self):
        return True


def written(format, *chunks, columns=("id", "x"), stream=io.StringIO):
    out = stream()
    with RowWriter(out, columns, format) as writer:
        for chunk in chunks:
            writer.write(*chunk)
    return out.getvalue()


def test_numbers():
    values = np.array([2.0, 0.1 + 0.2, np.nan, -0.0, np.inf, 1e-20, -1 / 3, np.nan])
    texts = ["2", "0.3", "", "0", "inf", "1e-20", "-0.333333333333", ""]
    chunk = (np.arange(8), values)
    assert written("csv", chunk).splitlines()[1:] == [f"{n},{t}" for n, t in enumerate(texts)]
    objects = [json.loads(line) for line in written("jsonl", chunk).splitlines()]
    assert [o["x"] for o in objects] == [2, 0.3, None, 0, "inf", 1e-20, -0.333333333333, None]


def test_nested_values():
    chunk = ([None], [{"edits": ["a", np.float64(1), np.int64(2), float("nan"), True]}])
    assert written("jsonl", chunk) == '{"id": null, "x": {"edits": ["a", 1, 2, null, true]}}\n'


def test_default_formats_and_alignment():
    chunks = (["漢字", "abc"], [1, 2]), (["d"], [None])
    assert written(None, *chunks) == "id\tx\n漢字\t1\nabc\t2\nd\t\n"
    assert written(None, *chunks, stream=Terminal) == "id    x\n漢字  1\nabc   2\nd\n"


@pytest.mark.parametrize("format", FORMATS)
def test_no_control_character_reaches_a_terminal(format):
    text = written(format, (["\x1b[2J\r", "\x7f"], [["\x9b"], "\u202e"]), stream=Terminal)
    assert text.replace("\n", "").replace("\t", "").isprintable()


def test_formulas_stay_text_in_csv_alone():
    chunk = (["=1+1", "@a", "-a", "+1+1"], ["-", "+", "-1", "a=b"])
    assert written("csv", chunk) == "id,x\n'=1+1,-\n'@a,+\n'-a,-1\n'+1+1,a=b\n"
    assert "'" not in written("tsv", chunk)


def test_the_header_waits_for_rows_or_a_clean_exit():
    assert written("tsv") == "id\tx\n"
    assert written("jsonl") == ""
    out = io.StringIO()
    with pytest.raises(KeyError), RowWriter(out, ["id"], "tsv"):
        raise KeyError
    assert out.getvalue() == ""


@given(
    st.lists(st.text('a,;"\\ \t\r\né\x1b\xa0', max_size=6), min_size=1, max_size=8),
    st.sampled_from(["tsv", "csv", "jsonl"]),
    st.integers(1, 2),
)
def test_round_trip(tmp_path, strings, format, width):
    if format == "csv":
        strings = [string.lstrip("\t\r") for string in strings]
    columns = [strings, ["x"] * len(strings)][:width]
    path = tmp_path / f"a.{format}"
    path.write_bytes(written(format, columns, columns=["string", "x"][:width]).encode())
    with open_table(path) as table:
        assert [fields[0] for _, fields in table] == strings
