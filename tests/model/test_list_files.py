"""`etalons from`: its files, its counts, and what becomes of it when a model is kept."""

import gzip
import pickle
import random
from pathlib import Path

import pytest

import structpr
from structpr.workbench.drafts import Draft

SPELLER = 'max-distance 2\npart word = etalons from "{}"\nclass spelt {{ S -> word }}'


@pytest.fixture
def load(tmp_path, monkeypatch):
    """The files lie in a folder that is not the current one."""
    monkeypatch.chdir(tmp_path)
    Path("lib").mkdir()

    def loaded(name, content, grammar=SPELLER):
        Path("lib", name).write_bytes(content if isinstance(content, bytes) else content.encode())
        Path("lib/g.spr").write_text(grammar.format(name), "utf-8")
        return structpr.load("lib/g.spr")

    return loaded


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("w.txt", "cat\ndög\ncat\n"),
        ("w.txt", "\ufeff\r\ncat \r\n\r\n\tdög"),
        ("w.txt.gz", gzip.compress("cat\ndög\n".encode())),
        ("w.fa", ">one\nca\nt\n>two\ndög\n"),
        ("w.csv", "Animals\n\nid;Word;note\n1;cat;x\n2;dög;y\n"),
        ("w.tsv", "Count\tanimal\n5\tcat\n0\tdög\n"),
        ("w.txt", "word,count\ncat,1\ndög,2\n"),
        ("w.jsonl", '{"string": "cat", "count": 3}\n{"string": "dög", "count": 1e3}\n'),
    ],
)
def test_every_format_gives_the_same_list(load, name, content):
    assert list(load(name, content).extract(["cut", "dog", "horse"])["word"]) == [
        "cat",
        "dög",
        None,
    ]


COUNTS = "string,count\nthey,30\nthe,50\nthen,30\nthexa,1\nthe,50\nform,7\nfrom,7\nThen,45\n"


def test_suggestions_from_a_long_list_come_from_the_list_itself(load):
    model = load("w.txt", "".join(f"w{number:05}\n" for number in range(20_000)))
    assert model["word"].nearest("w1999", 2) == [("w01999", 1), ("w10999", 1)]
    with pytest.raises(structpr.InputError, match=r'model\["word"\].nearest'):
        model[model.classes[0]].nearest("w1999", 2)


def test_counts_break_ties(load):
    model = load("w.csv", COUNTS)
    fields = model.extract(["thex", "then", "thn", "frm", "thexaa"])
    assert list(fields["word"]) == ["the", "then", "the", None, "thexa"]
    assert fields["ambiguous"][3] == ["word"]
    assert [model.explain(x).corrected for x in ("thex", "thexaa")] == ["the", "thexa"]
    assert model["word"].nearest("thex", 3) == [("the", 1), ("they", 1), ("then", 1)]
    assert [model.explain(x, "word").ambiguous for x in ("thex", "frm")] == [False, True]
    caseless = load("w.csv", COUNTS, "ignore-case; " + SPELLER)
    assert list(caseless.extract(["THEYN", "They"])["word"]) == ["then", "they"]


def test_words_as_symbols(load):
    grammar = 'symbols words; max-distance 1; part city = etalons from "{}"; S -> "to" city'
    model = load("c.csv", "string,count\nNew York,2\nSan José,1\n", grammar)
    assert list(model.extract(["to New Yrok", "to San"])["city"]) == ["New York", "San José"]


def test_a_kept_model_finds_or_holds_its_list(load):
    model = load("w.csv", COUNTS)
    assert Path("lib/w.csv") in model.specification.files
    model.save("beside.spr")
    assert 'etalons from "lib/w.csv"' in Path("beside.spr").read_text()
    Path("other").mkdir()
    model.save("other/far.spr")
    copies = [structpr.load("beside.spr"), structpr.load("other/far.spr")]
    copies.append(structpr.loads(model.dumps()))
    pickled = pickle.dumps(model)
    Path("lib/w.csv").unlink()
    for copy in *copies, pickle.loads(pickled):
        assert list(copy.extract(["thex"])["word"]) == ["the"]


def test_a_changed_list_is_read_again(load):
    first = load("w.txt", "cat\n")
    assert load("w.txt", "horse\n").predict(["horse"])[0] == "spelt"
    assert first.predict(["horse"])[0] is None


@pytest.mark.parametrize(
    ("name", "content", "head", "words"),
    [
        ("w.txt", "\n\n", "", "w.txt: the list has no entries"),
        ("w.csv", "string,count\n", "", "w.csv: the list has no entries"),
        ("w.csv", "string,count\na,1\nb,-2\n", "", "w.csv:3: '-2' in column 'count' is no count"),
        ("w.csv", "string,count\na,1\nb,\n", "", "w.csv:3: '' in column 'count' is no count"),
        ("w.csv", "string,count\na,many\n", "", "w.csv:2: 'many'"),
        ("w.csv", "string,count\n,1\n", "", "w.csv:2: the entry is empty"),
        ("w.csv", "a,b\nc,d\n", "", "name the column of the entries"),
        ("w.txt", "cat\t5\ndog\t3\n", "", "w.txt:1: this looks like a table without a header"),
        ("w.txt", "ACGT\n\nACNT\n", "alphabet dna;", 'w.txt:3: "N" is not in the alphabet'),
        ("w.txt", b"caf\xe9\n", "", "w.txt:1: this is not utf-8"),
        ("w.txt", "{a}\n", "objects trees;", "a file of trees takes no list"),
    ],
)
def test_a_bad_list_is_named_with_its_line(load, name, content, head, words):
    with pytest.raises(structpr.GrammarError, match=r"g\.spr:2:") as caught:
        load(name, content, head + SPELLER)
    assert words in str(caught.value)


def test_other_faults(load):
    with pytest.raises(structpr.GrammarError, match=r"none\.txt: there is no such file"):
        structpr.loads(SPELLER.format("none.txt"))
    with pytest.raises(structpr.GrammarError, match="takes one file"):
        structpr.loads('class c = etalons from "a" "b"')
    with structpr.limits(entries=2), pytest.raises(structpr.LimitError, match="entries=2"):
        load("w.txt", "a\nb\nc\n")


def test_the_workbench_reads_no_list_from_elsewhere(load):
    Path("secret.txt").write_text("cat\n")
    draft = Draft(Path("lib/g.spr"), SPELLER.format("../secret.txt"), folder=Path("lib").resolve())
    with pytest.raises(structpr.GrammarError, match="only below the folder"):
        draft.model()


@pytest.mark.parametrize(
    ("grammar", "name", "head"),
    [('class c = etalons from "w.txt"', "w.txt", ""), ('import "w.fa"; S -> c', "w.fa", ">c\n")],
)
def test_the_workbench_notices_a_changed_file(tmp_path, grammar, name, head):
    draft = Draft(tmp_path / "g.spr", grammar)
    for entry in "ACGT", "TTGCA":
        (tmp_path / name).write_text(f"{head}{entry}\n")
        assert draft.model().predict([entry])[0] is not None
    assert draft.model() is draft.model()


def test_a_long_list_is_never_laid_out(load):
    rng = random.Random(0)
    codes = ["".join(rng.choices("ACGT", k=14)) for _ in range(30_000)]
    grammar = (
        'alphabet dna; part cell = etalons from "{}" {{ max-distance 1 }}\n'
        f'class read {{{{ R -> cell "TT" umi:.*; accepts "{codes[-1]}TTA" }}}}'
    )
    with structpr.limits(expansion=20_000):
        model = load("w.txt", "\n".join(codes), grammar)
        report = model.check()
        assert (report.diagnostics, report.n_examples) == ([], 1)
        explanation = model.explain(f"{codes[7][:13]}NTTAC")
        assert (explanation.corrected, explanation.cost) == (f"{codes[7]}TTAC", 1)
        assert (explanation.tree, explanation.dead_end) == (None, None)
        with pytest.raises(structpr.LimitError, match='the list "cell"'):
            model["read"].automaton()
