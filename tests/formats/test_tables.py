import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from structpr.core.errors import InputError
from structpr.formats import files, tables
from structpr.formats.tables import open_table

CLEAN = "string,label\n007,NA\nab c,x\n"


def rows_of(path, wanted=("string", "label")):
    with open_table(path, wanted=wanted) as table:
        chunks = table.chunks([table.column(name, (), "--column") for name in wanted])
        return [list(row) for _, columns in chunks for row in zip(*columns, strict=True)]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").rstrip(),
        "sep=,\n" + CLEAN,
        "My strings\n" + CLEAN,
        "String,\n,\n" + CLEAN,
        "Exported,today\nBy,me\n\n" + CLEAN,
        "\n" + CLEAN.replace("\n", "\n,\n  \n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace(",", " ,  ").replace("string", "STRING"),
        '"string" , "label"\n"007" ,"NA" \n"ab c",x\n',
        '{"String": "007", "label": "NA"}\n\n{"label": "x", "String": "ab c"}\n',
    ],
)
def test_files_as_people_save_them(pipe, text, separator):
    text = text if text[0] == "{" else text.replace(",", separator)
    assert rows_of(pipe(text)) == [["007", "NA"], ["ab c", "x"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "a,b,c\n", ":4: the table has 2 columns, but this row has 3"),
        (CLEAN + "a\nb,c,d\n", ":4: the table has 2 columns, but this row has 1"),
        (CLEAN + '"a,b\nc,d\n', ":4: a quote is never closed"),
        (CLEAN + '"a,b\n"c",d\n', ":4: a quote is not closed"),
        ('string,"label\na,b\n', ":1: a quote in the header"),
        ("word,kind\na,b\nstring,label\n", "no column 'string'.*headers are 'word', 'kind'"),
        ("string,String ,label\na,b,c\n", "several columns are named 'string'"),
        ("", "The file is empty"),
    ],
)
def test_refusals(save, text, message):
    with pytest.raises(InputError, match=message):
        rows_of(save(text))


def test_columns_by_number(save):
    assert rows_of(save("EI,  a-1,  CC\nN,  b-2,  GT\n"), [3, 1]) == [["CC", "EI"], ["GT", "N"]]
    assert rows_of(save(CLEAN), ["2"]) == [["NA"], ["x"]]
    assert rows_of(save("read,size\nab,2\nc,1\n"), ["1"]) == [["ab"], ["c"]]
    with pytest.raises(InputError, match="columns are 1 to 2"):
        rows_of(save("a,b\nc,d\n"), ["3"])


def test_one_column_keeps_other_separators(save):
    assert rows_of(save("string\na;b\nc;d\n"), ["string"]) == [["a;b"], ["c;d"]]
    assert rows_of(save("string\na,b\nc,d\n", "a.tsv"), ["string"]) == [["a,b"], ["c,d"]]


def test_very_long_fields(save):
    long = "ab\n" * 100_000 + "c" * 5_000_000
    assert rows_of(save(f'string,label\n"{long}",x\nd,e\n')) == [[long, "x"], ["d", "e"]]


def test_an_open_quote_does_not_swallow_the_file(save, monkeypatch):
    monkeypatch.setattr(tables, "_LONGEST_OPEN_QUOTE", 1000)
    with pytest.raises(InputError, match=":4: a quote is never closed"):
        rows_of(save(CLEAN + '"' + "a,b\n" * 100_000 + '",c\n'))


CELLS = st.text('a,;" \t\r\né', max_size=6).map(lambda cell: f"<{cell}>")


@given(st.lists(st.tuples(CELLS, CELLS), max_size=12), st.sampled_from(",;\t"), st.integers(14, 40))
def test_agrees_with_the_csv_module_wherever_blocks_end(tmp_path, rows, separator, piece):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("string", "label"), *rows])
    path = tmp_path / "a.csv"
    path.write_bytes(text.getvalue().encode())
    reader = csv.reader(io.StringIO(text.getvalue(), newline=""), delimiter=separator)
    ends = [reader.line_num for _ in reader]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "_PIECE", piece)
        patch.setattr(files, "CHUNK_SIZE", 1)
        with open_table(path) as table:
            found = list(table)
    assert found == [(n + 1, list(row)) for n, row in zip(ends, rows, strict=False)]
