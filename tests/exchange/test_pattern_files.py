"""FASTA, JASPAR and MEME files, as grammars and as imports."""

import gzip
import math
import pickle
import re
import warnings

import numpy as np
import pytest

import structpr
from structpr import StructprError, StructprWarning

FASTA = ">EcoRI from E. coli\nGAA\nttc\n>AvaI\nCYCGRG\n"
JASPAR = ">M1.1\tfirst\nA [ 4 0 1 ]\nC [ 1 9 1 ]\nG [ 2 0 1 ]\nT [ 2 0 6 ]\n"
MEME = """MEME version 4

ALPHABET= ACGT

strands: + -

Background letter frequencies
A 0.25 C 0.25 G 0.25 T 0.25

MOTIF M1.1 first
letter-probability matrix: alength= 4 w= 3 nsites= 9 E= 1e-9
0.444444 0.111111 0.222222 0.222222
0 1 0 0
0.111111 0.111111 0.111111 0.666667
URL http://example.org/M1.1
"""
DEFINED_ALPHABET = """ALPHABET "DNA" DNA-LIKE
A "Adenine" CC0000 ~ T "Thymine" 008000
C "Cytosine" 0000CC ~ G "Guanine" FFB300
N "Any base" = ACGT
END ALPHABET"""
# With a quarter added to each count, of "ACT" and of "GAA".
PROBABILITIES = [0.425 * 0.925 * 0.625, 0.225 * 0.025 * 0.125]


@pytest.fixture
def load(tmp_path):
    def load(name, text, grammar=None):
        data = text.encode()
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        if grammar is None:
            return structpr.load(tmp_path / name)
        (tmp_path / "g.spr").write_text(f'import "{name}"\n{grammar}')
        return structpr.load(tmp_path / "g.spr")

    return load


def copies(model):
    return model, structpr.loads(model.dumps()), pickle.loads(pickle.dumps(model))


@pytest.mark.parametrize("grammar", [None, "", "alphabet dna"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.fasta", FASTA),
        ("p.FA.gz", FASTA),
        ("p.fna", "\ufeff; sites\n" + FASTA.replace("\n", " \r\n\r\n").replace(">A", "> A")),
        ("p.fa", FASTA.replace("ttc", "UUC").rstrip()),
    ],
)
def test_each_record_is_a_class(load, name, text, grammar):
    for model in copies(load(name, text, grammar)):
        assert model.classes == ["EcoRI", "AvaI"]
        assert model.predict(["gaattc", "CTCGAG", "CACGAG"]).tolist() == ["EcoRI", "AvaI", None]
        assert [(hit.start, hit.label) for hit in model.search("ACCCGAGT")] == [(1, "AvaI")]


def test_the_importing_file_sets_costs_and_uses_the_records(load):
    grammar = 'max-distance 1; costs { missing: inf }\nclass both { S -> EcoRI "A"+ AvaI }'
    model = load("p.fa", FASTA, grammar)
    strings = ["GAATTG", "GAATT", "GAATTCAACTCGAG"]
    assert model.predict(strings).tolist() == ["EcoRI", None, "both"]
    assert [path.name for path in model.specification.files] == ["g.spr", "p.fa"]


def test_records_of_proteins(load):
    for model in copies(load("p.faa", ">tail\nKbXL*\n", "alphabet protein")):
        assert model.accepts(["KDEL", "KNUL", "KEEL"])[:, 0].tolist() == [True, True, False]


@pytest.mark.parametrize("grammar", [None, ""])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("m.jaspar", JASPAR),
        ("m.jaspar.gz", "\ufeff# counts\n\n" + JASPAR.replace("\n", " \r\n")),
        ("m.pfm", re.sub(r"[ACGT] \[|\]", "", JASPAR)),
        ("m.pfm", re.sub(r" \[| \]", "", JASPAR).replace(" ", "\t")),
        ("M1.1.pfm", "4.0 0 1\n1 9 1\n2 0 1\n2 0 6"),
        ("m.jaspar", ">M1.1\nu[2 0 6]\ng[2 0 1]\nc[1 9 1]\na[4 0 1]"),
        ("m.meme", MEME),
        ("m.meme", MEME.replace("ALPHABET= ACGT", DEFINED_ALPHABET).replace("\n", "\r\n")),
        ("m.meme", MEME.replace("ALPHABET= ACGT", "").replace("alength= 4 w= 3", "")),
        ("m.meme", MEME.replace("ACGT", "ACGU").replace("URL", "-----\nTime 0.1 secs.\n")),
        ("m.meme", MEME.replace("letter-", "log-odds matrix: w= 3\n-1 2 3 -4\nletter-")),
    ],
)
def test_each_matrix_is_a_stochastic_class(load, name, text, grammar):
    for model in copies(load(name, text, grammar)):
        assert model.classes == ["M1.1"]
        logs = model.log_probabilities(["ACT", "gaa", "AC"])[:, 0]
        assert np.exp(logs) == pytest.approx([*PROBABILITIES, 0], rel=1e-5)
        (hit,) = model.search("GGACTGG", min_score=3)
        assert (hit.start, -hit.cost) == (2, pytest.approx(math.log2(64 * PROBABILITIES[0]), 1e-5))


def test_probabilities_stand_for_twenty_sites_unless_the_file_says(load):
    expected = (0.5 * 20 + 0.25) / 21
    meme = "MOTIF m\nletter-probability matrix:\n0.5 0.5 0 0"
    for model in load("m.pfm", "0.5\n0.5\n0\n0"), load("m.meme", meme):
        assert np.exp(model.log_probabilities(["A"])[0, 0]) == pytest.approx(expected)


def test_a_matrix_of_proteins(load):
    model = load("m.meme", "MOTIF m\nletter-probability matrix: nsites= 9\n" + "0 " * 19 + "1")
    assert [(hit.start, hit.matched) for hit in model.search("MKYA")] == [(2, "Y")]
    assert np.exp(model.log_probabilities(["Y"])[0, 0]) == pytest.approx(0.905)


def test_a_matrix_serves_in_a_rule_and_is_described(load):
    model = load("m.jaspar", JASPAR.replace("M1.1", "M"), "class twice { S -> M M }")
    assert np.exp(model.log_probabilities(["ACTGAA"])[0, 1]) == pytest.approx(
        np.prod(PROBABILITIES)
    )
    assert model.explain("ACT").label == "M"
    compiled = model["M"].compiled
    assert list(compiled.body.details(compiled)) == [
        "a matrix (first), whose likeliest string is ACT"
    ]


def test_what_a_meme_file_says_of_searching_is_not_passed_over(load):
    model = load("m.meme", MEME.replace("A 0.25 C 0.25", "A 0.3\nC 0.2").replace("+ -", "+"))
    with pytest.warns(StructprWarning) as caught:
        model.search("ACT")
    assert [str(each.message).split(" give ")[1] for each in caught] == [
        "--background A=0.3,C=0.2,G=0.25,T=0.25",
        "--strand +",
    ]
    with warnings.catch_warnings(action="error"):
        model.search("ACT", strand="both", background=dict.fromkeys("ACGT", 1))


@pytest.mark.parametrize("grammar", [None, ""])
@pytest.mark.parametrize(
    ("name", "text", "place", "words"),
    [
        ("p.fa", "", "1:1", "no pattern"),
        ("p.fa", "\nGAATTC\n", "2", "a record begins with '>'"),
        ("p.fa", FASTA + ">EcoRI again\nAA\n", "6:1", r'"EcoRI" is taken already, at .*p.fa:1:1'),
        ("p.fa", ">a\n>b\nAA\n", "1:1", '"a" is empty'),
        ("p.fa", ">a\nAA\n>\nAA\n", "3:1", "no name"),
        ("p.fa", ">L\n; L\nACLT\n", "3:3", '"L" is not an IUPAC(?s:.*)alphabet protein'),
        ("m.jaspar", "# none\n", "1:1", "no pattern"),
        ("m.jaspar", JASPAR.replace("2 0 1", "2 0"), "4:1", "2 counts, but the first has 3"),
        ("m.jaspar", JASPAR.replace("9", "-9"), "3:7", "cannot be negative"),
        ("m.jaspar", JASPAR.replace("9", "9,5"), "3:7", '"9,5" is not a count'),
        ("m.jaspar", JASPAR.replace("9", "1e999"), "3:7", "is not a count"),
        ("m.jaspar", JASPAR.replace("9", "0"), "1:1", "all counts in column 2"),
        ("m.jaspar", JASPAR * 2, "6:1", '"M1.1" is taken already'),
        ("m.jaspar", JASPAR.replace("G [", "C ["), "4:1", "second row for C"),
        ("m.jaspar", JASPAR.replace("G [", "N ["), "4:1", '"N" is not a base'),
        ("m.jaspar", JASPAR.replace("G [ 2 0 1 ]", ""), "1:1", "no row for G"),
        ("m.jaspar", JASPAR.replace("4 0 1", ""), "2:1", "no counts"),
        ("m.jaspar", JASPAR + "1 1 1", "6:1", "fifth row"),
        ("m.jaspar", "title\n" + JASPAR, "1:1", "begins with `>`"),
        ("m.jaspar", JASPAR.replace("M1.1\tfirst", ""), "1:1", "no name"),
        ("m.meme", "<html>", "1:1", "no motif"),
        ("m.meme", MEME.replace("0 1 0 0", "0 1 0"), "13:1", "3 numbers, but the alphabet 4"),
        ("m.meme", MEME.replace("0 1 0 0", "0 2 -1 0"), "13:5", "cannot be negative"),
        ("m.meme", MEME.replace("0 1 0 0", "O 1 0 0"), "13:1", '"O" is not a probability'),
        ("m.meme", MEME.replace("0 1 0 0", "0 9 0 0"), "13:1", "sum to 9, not 1"),
        ("m.meme", MEME.replace("0 1 0 0", ""), "11:1", "w= 3, but 2 rows"),
        ("m.meme", MEME.replace("ACGT", "ACGTm"), "3:1", '"ACGTm" is not supported'),
        ("m.meme", MEME + "MOTIF b\n", "16:1", "no `letter-probability matrix`"),
        ("m.meme", MEME + "letter-probability matrix:\n1 0 0 0", "16:1", "second matrix"),
        ("m.meme", MEME + MEME[MEME.index("MOTIF") :], "16:1", "is taken already"),
    ],
)
def test_a_fault_has_its_file_and_line(load, name, text, place, words, grammar):
    with pytest.raises(StructprError, match=f"{name}:{place}: .*{words}"):
        load(name, text, grammar)


@pytest.mark.parametrize(
    ("grammar", "words"),
    [
        ('import "lost.meme"', r"g.spr:2:1: .*lost.meme.*No such file"),
        ("alphabet [a-z]", "g.spr:1:1: .*need `alphabet dna`"),
        ("objects trees", "g.spr:1:1: .*a file of trees has no motifs"),
        ("class AvaI = /A/", r"g.spr:2:7: .*defined already, at .*p.fa:4:1"),
    ],
)
def test_faults_of_the_importing_file(load, grammar, words):
    with pytest.raises(structpr.GrammarError, match=words):
        load("p.fa", FASTA, grammar)


def test_a_genome_in_the_place_of_the_grammar(load):
    genome = ">chr\n" + "ACGT" * 3000
    with pytest.raises(StructprError, match="12,000 symbols, so it seems to be data"):
        load("genome.fa", genome)
    assert load("genome.fa", genome, "").classes == ["chr"]
    with structpr.limits(file_size=1000), pytest.raises(StructprError, match="file_size"):
        load("genome.fa.gz", genome)


def test_a_model_that_was_saved_under_such_a_name_opens(load, tmp_path):
    load("p.fa", FASTA.replace("from", "-> class")).save(tmp_path / "saved.fasta")
    assert structpr.load(tmp_path / "saved.fasta").predict(["GAATTC"]).tolist() == ["EcoRI"]


def test_the_public_collections(shared):
    jaspar = structpr.load(shared / "data" / "motifs" / "JASPAR2024.jaspar")
    assert (len(jaspar), jaspar.classes[0]) == (2346, "MA0004.1")
    (hit,) = jaspar.search("TTCACGTGTT", classes="MA0004.1", p_value=1e-3)
    assert (hit.matched, hit.p_value) == ("CACGTG", pytest.approx(4**-6))
    meme = structpr.load(shared / "data" / "motifs" / "minimal.meme")
    assert meme.classes == ["KRP", "IFXA", "IFXA_no_nsites_no_evalue"]
