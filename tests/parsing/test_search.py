"""Search against brute force, with every filter and chunk size."""

import math
import random
import re
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import structpr
from structpr.parsing.search import filters, regular, windowed
from tests import reference
from tests.reference import spr
from tests.strategies import grammars, patterns, prices, regular_grammars

pytestmark = pytest.mark.filterwarnings("ignore:.*inconsistent")

PATHS = {
    "scan": {},
    "bits": {(regular, "LEAST_FILTERED"): 0, (filters, "LEAST_SWEPT"): math.inf},
    "sweep": {
        (regular, "LEAST_FILTERED"): 0,
        (filters, "LEAST_SWEPT"): 0,
        (filters, "MOST_BIT_ROWS"): 0,
    },
    "both": {(regular, "LEAST_FILTERED"): 0, (filters, "LEAST_SWEPT"): 0},
}


def search(model, path, chunk, texts, limit, **options):
    with pytest.MonkeyPatch.context() as patch:
        for (module, name), value in PATHS[path].items():
            patch.setattr(module, name, value)
        patch.setattr(regular, "CHUNK", chunk)
        patch.setattr(windowed, "_LEAST_CHUNK", chunk)
        patch.setattr(windowed, "CHUNK_WINDOWS", 0)
        return structpr.loads(model).search_many(texts, limit, **options)


def spans(hits, record=0, strand="+"):
    own = (h for h in hits if (h.record, h.strand) == (record, strand))
    return [(h.start, h.end, pytest.approx(h.cost, abs=1e-8)) for h in own]


def candidates(text, cost, limit, longest=math.inf, circular=False):
    size, found = len(text), []
    for end in range(1, size + 1):
        lengths = range(1, min(longest, size if circular else end) + 1)
        options = [
            (round(float(cost((text * 2)[size + end - n : size + end])), 9), -n) for n in lengths
        ]
        least, length = min(options)
        if least <= limit + 1e-9:
            found.append(((end + length) % size, (end + length) % size - length, least))
    return sorted(found)


def selected(found, size):
    kept = []
    for start, end, cost in sorted(found, key=lambda each: (each[2], each[0] - each[1], each[0])):
        cells = {at % size for at in range(start, end)}
        if not any(
            s == start or (c < cost and cells & {at % size for at in range(s, e)})
            for s, e, c in kept
        ):
            kept.append((start, end, cost))
    return sorted(kept)


def limit_for(table, edits):
    values = [v for v in (*table.defaults.values(), *table.named.values()) if v < math.inf]
    return float(edits * max(values, default=0))


@pytest.mark.parametrize("path", PATHS)
@settings(max_examples=30)
@given(
    regular_grammars,
    prices(),
    st.text("aabbcx", max_size=6),
    st.integers(0, 2),
    st.integers(1, 7),
    st.booleans(),
)
def test_regular_classes(path, grammar, table, text, edits, chunk, circular):
    model, limit = f"costs {table}\n{spr(grammar)}", limit_for(table, edits)
    expected = candidates(
        text, lambda part: reference.distance(grammar, part, table), limit, circular=circular
    )
    everything = search(
        model, path, chunk, ["ab", text, "", "b"], limit, all=True, circular=circular
    )
    assert spans(everything, 1) == expected
    hits = search(model, path, chunk, [text], limit, circular=circular)
    assert spans(hits) == selected(expected, len(text))
    assert all(sum(edit.cost for edit in hit.edits) == pytest.approx(hit.cost) for hit in hits)


@settings(max_examples=30)
@given(
    grammars(),
    prices(),
    st.text("aabbcx", max_size=6),
    st.integers(0, 2),
    st.integers(1, 7),
    st.integers(1, 4),
    st.booleans(),
)
def test_context_free_classes(grammar, table, text, edits, chunk, window, circular):
    model = f"costs {table}\n{spr(grammar)}\nS -> Z Z; Z -> Z"  # which makes it type 2
    limit = limit_for(table, edits)
    expected = candidates(
        text, lambda part: reference.distance(grammar, part, table), limit, window, circular
    )
    hits = search(model, "scan", chunk, ["b", text], limit, window=window, circular=circular)
    assert spans(hits, 1) == selected(expected, len(text))


@settings(max_examples=30)
@given(grammars(), st.text("abc", max_size=5), st.integers(1, 7), st.sampled_from([3, 200]))
def test_stochastic_classes(grammar, text, chunk, window):
    background = {"a": 0.5, "b": 0.3, "c": 0.2}

    def cost(part):
        odds = reference.probability(grammar, part) / math.prod(background[x] for x in part)
        return -math.log2(odds) if odds else math.inf

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(windowed, "_MOST_PRODUCT_WINDOW", 3)
        options = {"window": window, "min_score": -3.1, "background": background, "all": True}
        hits = search(
            f"alphabet a b c\n{spr(grammar, weights=True)}", "scan", chunk, [text], None, **options
        )
    expected = candidates(text, cost, 3.1, window)
    assert [(h.start, h.end, pytest.approx(h.cost, abs=1e-5)) for h in hits] == expected


def mutated(rng, string):
    symbols = list(string)
    for _ in range(rng.randrange(4)):
        at = rng.randrange(len(symbols))
        symbols[at : at + rng.randrange(2)] = rng.choice(["", *"ACGTNa"])
    return "".join(symbols)


@pytest.mark.parametrize("seed", range(12))
def test_no_filter_changes_a_hit_in_longer_dna(seed):
    rng = random.Random(seed)
    pieces = ["".join(rng.choices("ACGT", k=rng.choice([3, 7, 20]))) for _ in range(3)]
    regex = rng.choice(["{}{}{}", "{}[AG].{{2,9}}{}|{}", "{}({})+{}", "({})*{}.*{}"]).format(
        *pieces
    )
    costs = rng.choice(
        ["", "missing: 0.6; extra: 1.1", "substitute [AG] <-> [AG]: 0.5; extra: inf"]
    )
    model = f"alphabet dna; costs {{ {costs} }}; class m = /{regex}/"
    members = structpr.loads(model)["m"].sample(seed)
    parts = [
        mutated(rng, next(members)) + "".join(rng.choices("ACGT", k=rng.randrange(900)))
        for _ in range(40)
    ]
    text = "".join(p if rng.random() < 0.5 else reverse_complement(p) for p in parts)
    options = {"all": True, "match_n": seed % 2 == 0}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(regular, "LEAST_FILTERED", math.inf)
        expected = structpr.loads(model).search(text, seed % 3, **options)
    assert len(expected) > 3
    for path in ("bits", "sweep", "both"):
        assert (
            search(model, path, rng.choice([97, 9000, 10**6]), [text], seed % 3, **options)
            == expected
        )


def reverse_complement(text):
    return text[::-1].translate(str.maketrans("ACGTa", "TGCAt"))


@given(st.text("ACGT", max_size=30), st.integers(1, 9), st.booleans())
def test_the_minus_strand_mirrors_the_plus_strand(text, chunk, circular):
    model, size = "alphabet dna; class m = /AC+G?T/", len(text)
    minus = search(model, "bits", chunk, [text], 1, strand="-", circular=circular)
    plus = search(model, "scan", 99, [reverse_complement(text)], 1, strand="+", circular=circular)
    mirrored = [((size - h.end) % size, h.end - h.start, h.cost, h.matched, h.cigar) for h in plus]
    assert sorted((h.start, h.end - h.start, h.cost, h.matched, h.cigar) for h in minus) == sorted(
        mirrored
    )


@given(
    st.sampled_from(["", "^", "(^|a)"]),
    patterns,
    st.sampled_from(["", "$", "(b|$)"]),
    st.lists(st.text("abc", max_size=5), max_size=3),
    st.integers(1, 4),
)
def test_anchors(before, middle, after, texts, chunk):
    hits = search(f"class m = /{before}(?:{middle}){after}/", "both", chunk, texts, 0, all=True)
    for record, text in enumerate(texts):
        expected = []
        for end in range(1, len(text) + 1):
            pattern = re.compile(f"{before}(?:{middle}){after}(?=.{{{len(text) - end}}}$)")
            expected += [(start, end, 0) for start in range(end) if pattern.match(text, start)][:1]
        assert spans(hits, record) == sorted(expected)


def test_what_a_hit_tells():
    model = structpr.loads('alphabet dna; class site = iupac "GAATTC"; class m = /AAGGCCA/')
    (site,) = model.search("ccgaattcc")
    assert (site.start, site.end, site.label, site.strand, site.matched) == (
        2,
        8,
        "site",
        "+",
        "gaattc",
    )
    (hit,) = model.search("ccTGGACTTcc", 1, classes="m")
    assert (hit.strand, hit.matched, hit.cigar, str(hit.edits[0])) == (
        "-",
        "AAGTCCA",
        "3=1X3=",
        'substitute "G" -> "T" at 3',
    )
    assert model.search("GANTTC") == []
    assert [(h.cigar, h.edits) for h in model.search("GANTTC", match_n=True)] == [("6=", [])]
    assert [(h.start, h.end, h.matched) for h in model.search("TTCccGAA", circular=True)] == [
        (5, 11, "GAATTC")
    ]


def test_positions_are_those_of_the_text_as_given():
    assert [(h.start, h.end) for h in structpr.loads('S -> "éa"').search("e\u0301e\u0301a éa")] == [
        (2, 5),
        (6, 8),
    ]
    (hit,) = structpr.loads('symbols words; S -> "b" "cc"').search("a  b cc d")
    assert (hit.start, hit.end, hit.matched) == (1, 3, "b cc")


@pytest.mark.parametrize(
    ("grammar", "options", "words"),
    [
        ('S -> "a"', {"strand": "-"}, "alphabet dna"),
        ('S -> "a"', {"max_distance": math.inf}, "finite"),
        ('S -> "a" S "b" | ε', {}, "--window"),
        ('S -> A "a"; A "a" -> "aa"', {}, "only types 2 and 3"),
        ("S -> [ab] @ 1", {"background": {"a": 1}}, 'for "b"'),
    ],
)
def test_refusals(grammar, options, words):
    with pytest.raises(structpr.InputError, match=words):
        structpr.loads(grammar).search("ab" * 1000, **options)


def test_prosite_hits_in_swissprot(shared):
    folder = shared / "data" / "proteins"
    entries = (folder / "emboss_prosite.dat").read_text().split("\n//")
    proteins = (folder / "swissprot_100.dat").read_text().split("\n//")[:-1]
    sequences = [re.sub(r"\s", "", each.split("\nSQ ")[1].partition("\n")[2]) for each in proteins]
    for accession, count in {"PS00237": 14, "PS00238": 8}.items():
        (entry,) = (each for each in entries if f"AC   {accession}" in each)
        pattern = "".join(re.findall(r"^PA   (.*)", entry, re.MULTILINE))
        hits = structpr.loads(f'alphabet protein; class p = prosite "{pattern}"').search_many(
            sequences
        )
        expected = [
            n for n, each in enumerate(proteins) if re.search(rf"{accession}; \w+; 1\.", each)
        ]
        assert (sorted(set(hits.records)), len(expected)) == (expected, count)


def test_the_att_regular_expressions(shared):
    agreed, refused = 0, set()
    for line in (shared / "data" / "regex" / "basic.dat").read_text("latin-1").splitlines():
        flags, *fields = re.split(r"\t+", line)
        if not re.fullmatch(r"\{?B?E[in$]*", flags):
            continue
        pattern, text, outcome = (field.replace("NULL", "") for field in fields[:3])
        text = text.encode().decode("unicode_escape") if "$" in flags else text
        slashed = re.sub(
            r"(\\.)|/", lambda found: found[1] or r"\/", "(?i)" * ("i" in flags) + pattern
        )
        try:
            model = structpr.loads(f"class r = /{slashed}/")
        except (structpr.GrammarError, structpr.LimitError) as error:
            refused.add(re.search("an anchor|POSIX class|expansion", str(error))[0])
            continue
        # A search reports no empty match, so `re` says whether the pattern has one here.
        with warnings.catch_warnings(action="ignore"):
            empty = any(
                re.compile(f"(?:{pattern})(?=.{{{len(text) - at}}}\\Z)", re.S).match(text, at)
                for at in range(len(text) + 1)
            )
        assert (len(model.search(text)) > 0 or empty) == outcome.startswith("("), line
        agreed += 1
    assert (agreed, refused) == (199, {"an anchor", "POSIX class", "expansion"})
