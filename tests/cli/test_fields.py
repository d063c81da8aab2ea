"""Fields on the command line, and the options for reads."""

import gzip
import json
from pathlib import Path

import pytest

GRAMMARS = Path(__file__).parents[2] / "grammars"
DATES = GRAMMARS / "dates.spr"
READ = """alphabet dna; max-distance 1
part code = etalons "AAAA" "AACC" { max-distance 1 }
class read { R -> code umi:.{2} "GG" insert:.* }"""
SYMBOLS = ["AAAACTGGTTT", "TACCGAGGC", "AAACTTGGAC", "TTTTTTTTTT"]


def fastq(names, symbols, ending="\n"):
    qualities = "ABCDEFGHIJKLMNOP"
    lines = ((f"@{x}", y, "+", qualities[: len(y)]) for x, y in zip(names, symbols, strict=True))
    return "".join(line + ending for record in lines for line in record)


def written(folder):
    return {x.name: x.read_bytes().decode() for x in Path(folder).iterdir() if x.stat().st_size}


def test_fields_and_details(cli):
    done = cli("classify", DATES, "-s", "2O24-13-01", "-s", "x", "--fields")
    assert done.rows == [
        ["id", "class", "status", "score", "tied", "year", "month", "day", "ambiguous"],
        ["2O24-13-01", "date", "ok", "1.2", "", "2024", "", "01", "month"],
        ["x", "", "rejected", "", "", "", "", "", ""],
    ]
    row = json.loads(cli("classify", DATES, "-s", "2O24-13-01", "--details", "--format=jsonl").out)
    assert [row[f"year{x}"] for x in ("", "_observed", "_start", "_end", "_cost")] == [
        *("2024", "2O24", 0, 4, 0.2)
    ]
    assert (row["month"], row["ambiguous"]) == (None, ["month"])


def test_a_field_that_repeats_is_a_list_and_text_stays_text(cli):
    files = {"g.spr": 'S -> first:[^,]+ ("," item:[^,]+)*'}
    done = cli("classify", "g.spr", "-s", "=A1,b,c", "--fields", "--format=csv", files=files)
    assert done.out.splitlines()[1].endswith(""",'=A1,"[""b"", ""c""]",""")


def test_search_and_explain_show_fields(cli):
    done = cli("search", DATES, "-s", "on 2O24-03-17.", "--details", "--max-distance", "0.5")
    row = dict(zip(*done.rows, strict=True))
    assert [row[x] for x in ("year", "day_start", "day_end", "ambiguous")] == [
        "2024",
        "11",
        "13",
        "",
    ]
    lines = cli("explain", DATES, "2O24-13-01", "--parses", "0").out.splitlines()
    assert '  year   "2024", read as "2O24" at 0' in lines
    assert '  month  ambiguous, read as "13" at 5' in lines
    assert any(line.endswith("(one of several that cost as much)") for line in lines)


@pytest.mark.parametrize(
    ("name", "text", "header", "cells"),
    [
        ("t.csv", "n;Date;year\n7;2O24-01-02;x y\n", ["n", "year_input"], ["7", "x y"]),
        ("t.tsv", "id\tdate\tk\na\t2O24-01-02\t\n", ["date", "k"], ["2O24-01-02", ""]),
        ("t.jsonl", '{"k": "é", "date": "2O24-01-02"}\n', ["k"], ["é"]),
    ],
)
def test_other_columns_are_kept(cli, name, text, header, cells):
    options = "--column", "date", "--fields", "--keep-columns"
    done = cli("classify", DATES, name, name, *options, files={name: text})
    assert [row[9:] for row in done.rows] == [header, cells, cells]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_mates_follow_with_their_tags(cli, ending):
    files = {
        "g.spr": READ,
        "a.fq": fastq([f"r{n}/1 lane" for n in range(4)], SYMBOLS, ending),
        "b.fq": fastq([f"r{n}/2" for n in range(4)], ["CC"] * 4),
    }
    options = "--mate b.fq --split out --split-by code --tag code --tag umi --trim-to insert"
    assert cli("classify", "g.spr", "a.fq", *options.split(), files=files).code == 0
    assert written("out") == {
        "AAAA.1.fq": "@r0_AAAA_CT/1 lane\nTTT\n+\nIJK\n".replace("\n", ending),
        "AAAA.2.fq": fastq(["r0_AAAA_CT/2"], ["CC"]),
        "AACC.1.fq": "@r1_AACC_GA/1 lane\nC\n+\nI\n".replace("\n", ending),
        "AACC.2.fq": fastq(["r1_AACC_GA/2"], ["CC"]),
        "_no_value.1.fq": fastq(["r2/1 lane"], SYMBOLS[2:3], ending),
        "_no_value.2.fq": fastq(["r2/2"], ["CC"]),
        "_rejected.1.fq": fastq(["r3/1 lane"], SYMBOLS[3:], ending),
        "_rejected.2.fq": fastq(["r3/2"], ["CC"]),
    }


def test_wrapped_fasta_is_trimmed(cli):
    files = {"g.spr": READ, "a.fa": ">r note\nAAAAC\n; remark\nTGGT\nTA\n\n"}
    cli("classify", *files, "--split", "out", "--trim-to", "insert", "--tag", "umi", files=files)
    assert written("out") == {"read.fa": ">r_CT note\nTTA\n"}


def test_many_reads_keep_their_order_and_their_mates(cli):
    names = [f"r{n}" for n in range(30_000)]
    symbols = [SYMBOLS[n % 4] for n in range(len(names))]
    seconds = ["ACGT"[: n % 4] + "A" for n in range(len(names))]
    files = {
        "g.spr": READ,
        "a.fq": fastq(names, symbols).replace(
            "r25000\nAAAACTGGTTT\n+", "r25000\nAAAACTGGTTT\n+r25000"
        ),
        "b.fq.gz": gzip.compress(fastq([f"{x} a longer header" for x in names], seconds).encode()),
    }
    done = cli("classify", "g.spr", "a.fq", "--mate", "b.fq.gz", "--split", "out", files=files)
    assert [row[0] for row in done.rows[1:]] == names
    assert Path("out/_rejected.1.fq").read_text() == fastq(names[3::4], symbols[3::4])
    mates = gzip.decompress(Path("out/_rejected.2.fq.gz").read_bytes()).decode()
    assert mates == fastq([f"{x} a longer header" for x in names[3::4]], seconds[3::4])


def test_a_fault_after_many_reads_is_named_by_its_line(cli):
    files = {"g.spr": READ, "a.fq": fastq(["r"] * 20_000, SYMBOLS * 5000) + "@r\nAC\n+\nI\n"}
    assert "a.fq:80004: not valid FASTQ" in cli("classify", *files, "-o", "o.tsv", files=files).err


def test_values_become_safe_names(cli):
    files = {"g.spr": 'S -> key:[^=]* "=" .*', "a.txt": "../x=1\nA=2\na=3\n=4\n_tie=5\nA=6\n"}
    cli("classify", *files, "--split", "out", "--split-by", "key", files=files)
    assert written("out") == {
        "%2E.%2Fx.txt": "../x=1\n",
        "A.txt": "A=2\nA=6\n",
        "a~2.txt": "a=3\n",
        "_empty.txt": "=4\n",
        "%5Ftie.txt": "_tie=5\n",
    }


FILES = {
    "g.spr": READ,
    "key.spr": 'S -> key:[a-z]+ "=" (item:.)*',
    "id.spr": '\nS -> id:"a"',
    "bare.spr": 'S -> "a"',
    "keys.txt": "keys=1\nb=2\n",
    "a.fq": fastq("pqrs", SYMBOLS),
    "short.fq": fastq("pqr", SYMBOLS[:3]),
    "other.fq": fastq("pqxs", SYMBOLS),
    "t.csv": "string,k\nAC,1\n",
    "u.csv": "string,j\nAC,1\n",
}


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("g.spr a.fq --split out --mate short.fq", "short.fq: it ends after 3 records"),
        ("g.spr short.fq --split out --mate a.fq", "first reads end after 3 records"),
        ("g.spr a.fq --split out --mate other.fq", "record 3 is 'x', but its mate is 'r'"),
        ("g.spr a.fq --split out --mate none.fq", "none.fq: there is no such file"),
        ("g.spr a.fq a.fq --split out --mate a.fq", "one --mate for each"),
        ("g.spr a.fq --split out --mate keys.txt", "takes FASTQ or FASTA"),
        ("g.spr a.fq --split out --tag umy", 'no field "umy"; the fields are code, umi'),
        ("g.spr a.fq --tag umi", "--tag is for --split"),
        ("g.spr t.csv --split out --trim-to umi", "for reads in FASTQ or FASTA"),
        ("key.spr keys.txt --split out --split-by item", "more than once"),
        ("key.spr keys.txt --split . --split-by key --force", "would overwrite the input keys.txt"),
        ("key.spr keys.txt --split out --split-by key --limit split_files=1", "split_files=1"),
        (
            "id.spr -s a --fields",
            'id.spr:2:6: error: the field "id" has the name of a fixed',
        ),
        ("bare.spr -s a --fields", "the grammar has no fields"),
        ("g.spr a.fq --keep-columns", "--keep-columns does not apply to FASTQ"),
        ("g.spr t.csv u.csv --keep-columns", "the same header"),
    ],
)
def test_a_refusal_leaves_nothing_behind(cli, command, words):
    done = cli("classify", *command.split(), "-o", "rows.tsv", files=FILES)
    assert done.code in (2, 3)
    assert words in done.err
    assert {x.name: x.read_text() for x in Path().rglob("*") if x.is_file()} == FILES


def test_the_shared_indrop_pairs(cli, shared):
    first, second = (shared / "data" / "reads" / f"indrop_R{n}.fastq.gz" for n in (1, 2))
    cli("classify", GRAMMARS / "indrop.spr", first, "--mate", second, "--split=out", "--tag=umi")
    ones, twos = (
        gzip.decompress(Path(f"out/read.{n}.fastq.gz").read_bytes()).decode().splitlines()
        for n in (1, 2)
    )
    names = [header.split()[0] for header in ones[::4]]
    assert len(names) == 5728
    assert names == [header.split()[0] for header in twos[::4]]
    assert all(f"{x[-6:]}TTT" in y[38:] for x, y in zip(names, ones[1::4], strict=True))
