"""Many classes in one pass and a search in pieces, against brute force and the plain search."""

import itertools
import math
import pickle
import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import structpr
from structpr.core.longtext import LongText
from structpr.engines.search.texts import reverse_complement
from structpr.model.search import Searcher, SearchOptions
from tests import reference
from tests.engines import hits_reference as rule
from tests.engines.tuning import tuned
from tests.strategies import prices

INDEXED = {"least_indexed_motifs": 1, "most_seed_rate": math.inf}
ALONE = {"least_indexed_motifs": math.inf, "most_trellis_arcs": 0}


def rows(hits):
    return [
        (h.record, h.start, h.end, h.label, pytest.approx(h.cost, abs=1e-8), h.strand) for h in hits
    ]


def finders(model, **options):
    """The kinds of finder that a search uses, so that a test knows which path it has tried."""
    plan = Searcher(model, SearchOptions.of(**options))._plan
    return sorted({type(finder).__name__ for finder in plan.finders})


def by_the_rule(matches_in, names, text, strands, every, circular):
    """The hits in one text, given `matches_in(name, strand's text)`."""
    found = {}
    for (index, name), strand in itertools.product(enumerate(names), strands[::-1]):
        matches = matches_in(name, text if strand == "+" else reverse_complement(text))
        for start, end in (rule.first_for_each_end if every else rule.hits)(matches, len(text)):
            left = start if strand == "+" else -end % len(text)
            found[left, left + end - start, index, matches[start, end][0]] = strand
    ordered = sorted(found.items(), key=lambda item: (*item[0][:3], item[1]))
    return [(start, end, names[n], cost, strand) for (start, end, n, cost), strand in ordered]


def in_record(hits, record):
    return [row[1:] for row in rows(hits) if row[0] == record]


def damaged(rng, string, symbols, most=3):
    string = list(string)
    for _ in range(rng.randrange(most + 1)):
        at = rng.randrange(len(string) + 1)
        string[at : at + rng.randrange(2)] = rng.choice(["", *symbols])
    return "".join(string)


@settings(max_examples=40)
@given(
    st.lists(st.lists(st.sampled_from(["a", "b", "c", "ab"]), min_size=4, max_size=7), min_size=1),
    st.just(reference.Prices()) | prices(),
    st.sampled_from([0, 1, 1, 2]),
    st.randoms(use_true_random=True),
    st.integers(1, 7) | st.just(1000),
    st.booleans(),
    st.booleans(),
    st.booleans(),
)
def test_motifs_under_any_costs(motifs, table, edits, rng, chunk, flanks, every, circular):
    motifs = {f"m{n}": motif for n, motif in enumerate(motifs[:3])}
    copies = ("".join(map(rng.choice, motif)) for motif in motifs.values())
    text = "".join(damaged(rng, copy, "abcx", 2) for copy in copies)
    costs = [v for v in (*table.defaults.values(), *table.named.values()) if 0 < v < math.inf]
    limit = float(edits * min(costs, default=0))
    price = rule.with_gaps(table)

    def among(kind, *named):
        if kind == "extra":
            return price(kind, *named)
        return min(price(kind, letter, *named[1:]) for letter in named[0])

    def matches_in(name, read):
        parts = rule.stretches(read, circular)
        weights = {(a, b): reference.pair_distance(motifs[name], x, among) for a, b, x in parts}
        judged = {span: rule.cost_and_gaps(weight) for span, weight in weights.items()}
        return {span: each for span, each in judged.items() if each[0] <= limit + 1e-9}

    classes = (f"class {name} = /[{']['.join(motif)}]/" for name, motif in motifs.items())
    grammar = f"costs {table}\n" + "\n".join(classes)
    model = tuned(grammar, scan_chunk=chunk, seed_flanks=flanks, **INDEXED)
    hits = model.search_many(["ab", text, "", "b"], limit, all=every, circular=circular)
    assert in_record(hits, 1) == by_the_rule(matches_in, list(motifs), text, "+", every, circular)


def dna_collection(rng):
    """Motifs of many shapes, and some classes that are none."""
    patterns = []
    for _ in range(12):
        motif = "".join(rng.choices("ACGT" * 6 + "RYNB", k=rng.choice([5, 9, 14, 20, 70])))
        patterns.append(f'iupac "{motif}"')
    a, b, c = ("".join(rng.choices("ACGT", k=8)) for _ in range(3))
    patterns += f"/{a}.{{1,3}}{b}/", f"/({a}|{b}T){c}C?/", f'etalons "{a}{c}" "{c}{b}A"'
    patterns += (
        f"/{a}(CA)+{b}/",
        f"/^{b}{c}/",
        f"/{c}.??{a}/",
        f'iupac "{a}{reverse_complement(a)}"',
    )
    patterns.append(f'iupac "{c}{a}" {{ max-distance 1; costs {{ extra: inf }} }}')
    return "\n".join(f"class m{n} = {each}" for n, each in enumerate(patterns))


@pytest.mark.parametrize("seed", range(8))
def test_the_index_changes_no_hit_in_dna(seed):
    rng = random.Random(seed)
    costs = ["", "missing: 1.5; extra: 1.1", 'substitute [ACGT] -> "N": 0; extra: inf', ""][
        seed % 4
    ]
    grammar = f"alphabet dna; max-distance {seed % 3}; costs {{ {costs} }}\n{dna_collection(rng)}"
    alone = tuned(grammar, **ALONE)
    members = [next(alone[name].sample(n)) for name in alone for n in range(3)]
    parts = [damaged(rng, each, "ACGTNRau-") + "ACGT"[: rng.randrange(5)] for each in members]
    parts = [rng.choice([each, reverse_complement(each), each.lower()]) for each in parts]
    texts = ["".join(parts[:40]), *parts[40:], "é" if seed == 5 else ""]
    options = {"all": seed % 2 == 1, "match_n": seed == 6, "circular": seed in (3, 4)}
    options["strand"] = "-" if seed == 7 else "both"
    expected = alone.search_many(texts, **options)
    assert len(expected) > 10
    awkward = {"seed_flanks": False, "scan_chunk": 97, "most_traced_rows": 0}
    for thresholds in {}, INDEXED, {**INDEXED, **awkward}:
        model = tuned(grammar, **thresholds)
        assert model.search_many(texts, **options) == expected
    assert finders(model, **options) == ["ClassFinder", "MotifFinder"]
    hits = model.search_many(texts, **options)
    assert list(map(weight_of_edits, hits)) == list(map(weight_of_edits, expected))
    hits = tuned(grammar, **INDEXED).search_many(texts, **options)
    assert [hit.cigar for hit in hits[:30]] == [hit.cigar for hit in expected[:30]]


def weight_of_edits(hit):
    """Equally good alignments may differ, but not in their cost and their number of gaps."""
    gaps = [edit for edit in hit.edits if edit.kind in ("missing", "extra")]
    return round(sum(edit.cost for edit in hit.edits), 6), len(gaps)


def test_a_list_before_a_long_literal_is_not_multiplied_out():
    words = " ".join(f'"w{number}"' for number in range(2000))
    model = structpr.loads(f'part p = etalons {words}\nS -> p "{"ab" * 4000}"')
    assert finders(model) == ["ClassFinder"]


@pytest.mark.parametrize("limit", [0, 1])
@pytest.mark.parametrize("rule", ["class c = etalons …", 'part p = etalons …\nS -> "a"? p'])
def test_one_long_list_is_indexed(rule, limit):
    rng = random.Random(limit)
    words = ["".join(rng.choices("abcdefgh", k=rng.randrange(6, 12))) for _ in range(400)]
    grammar = rule.replace("…", " ".join(f'"{word}"' for word in words))
    text = "a".join(damaged(rng, word, "abcx", 1) for word in rng.sample(words, 60))
    model = tuned(grammar, most_traced_rows=100)
    assert finders(model, max_distance=limit) == ["MotifFinder"]
    hits, expected = (each.search(text, limit) for each in (model, tuned(grammar, **ALONE)))
    assert len(hits) > 20
    assert hits == expected
    assert list(map(weight_of_edits, hits)) == list(map(weight_of_edits, expected))


@pytest.mark.parametrize(
    ("head", "symbols", "glue"),
    [
        ("alphabet protein", "ACDEFGHIKLMNPQRSTVWY", ""),
        ("ignore-case", "abcdefghijklmnopqrstuvwxyz0123456789éüß", ""),
        ("symbols words", [f"w{n}" for n in range(300)], " "),
    ],
)
def test_the_index_serves_any_alphabet(head, symbols, glue):
    rng = random.Random(0)
    motifs = [rng.choices(symbols, k=rng.randrange(4, 9)) for _ in range(60)]
    classes = (f'class m{n} = etalons "{glue.join(each)}"' for n, each in enumerate(motifs))
    grammar = "\n".join([head, *classes])
    text = []
    for motif in motifs:
        copy = list(motif)
        at = rng.randrange(len(copy))
        copy[at : at + rng.randrange(2)] = rng.choices([*symbols, "X", "B"], k=rng.randrange(2))
        text += copy
    model = tuned(grammar, **INDEXED)
    hits = model.search(glue.join(text), 1)
    assert finders(model, max_distance=1) == ["MotifFinder"]
    assert len(hits) >= len(motifs)
    assert hits == tuned(grammar, **ALONE).search(glue.join(text), 1)


def test_motifs_that_an_index_would_slow_down_are_left_out():
    rng = random.Random(0)
    motifs = ["".join(rng.choices("ACGT", k=length)) for length in [100] * 4 + [6]]
    classes = (f'class m{n} = iupac "{each}"' for n, each in enumerate(motifs))
    model = structpr.loads("\n".join(["alphabet dna", *classes]))
    assert finders(model) == ["MotifFinder"]
    assert finders(model, max_distance=2) == ["ClassFinder", "MotifFinder"]
    assert finders(model, max_distance=15) == finders(model, strand="+") == ["ClassFinder"]


def test_more_matches_than_a_kernel_writes_at_a_time():
    model = structpr.loads("\n".join(f"class m{n} = /aaaaaaab?/" for n in range(20)))
    hits = tuned(model.dumps(), **INDEXED).search("a" * 5000)
    assert hits.starts.tolist() == [start for start in range(4994) for _ in range(20)]
    even = structpr.loads("class m: stochastic = /[ab]/")
    assert even.search("ab" * 150_000).starts.tolist() == list(range(300_000))


def weighted(rng, options):
    """Alternatives with random weights, some of which are equal, and some 0."""
    weights = [rng.choice([0, 1, 1, 2, 7, 30]) for _ in options[1:]]
    return " | ".join(f"{each} @ {w}" for each, w in zip(options, [3, *weights], strict=True))


def loopless_class(rng, name, symbols):
    """A matrix; or with choices of a length, of a mixture's half, or of what follows a symbol."""
    quoted = [f'"{each}"' for each in symbols]
    columns = [f"C{n} -> {weighted(rng, quoted)}" for n in range(4)]
    start = rng.choice(
        [
            "C0 C1 C2",
            "C0 .{0,2} C1 C2?",
            weighted(rng, ["C0 C1", "C2 C3", "C1 C1 C0", "ε"]),
            weighted(rng, [f"{each} C{n % 4} C3" for n, each in enumerate(quoted)]),
        ]
    )
    return f"class {name} {{ normalize; S -> {start}; {'; '.join(columns)} }}"


@pytest.mark.parametrize("seed", range(16))
def test_classes_without_loops_have_the_odds_of_their_strings(seed):
    rng = random.Random(seed)
    noise = "noise { substitute: 0.1 }" if seed % 5 == 0 else ""
    classes = [loopless_class(rng, name, "ACGT") for name in "pqr"]
    grammar = "\n".join(["alphabet dna", noise, *classes])
    text = "".join(rng.choices("ACGT" * 4 + "NRa-", k=rng.choice([2, 25])))
    background = {"A": 0.4, "C": 0.1, "G": 0.2, "T": 0.3}
    chances = background | {"a": 0.4, "t": 0.3, "N": 1, "R": 0.6, "Y": 0.4, "-": 0.25}
    least = rng.choice([-math.inf, -2.5, 0, 1.5])
    every, circular = seed % 2 == 1, seed % 3 == 1
    plain = structpr.loads(grammar)

    def matches_in(name, read):
        parts = list(rule.stretches(read, circular, 5))
        logs = plain.log_probabilities([part for *_, part in parts])[:, plain.classes.index(name)]
        matches = {}
        for (start, end, part), log in zip(parts, logs, strict=True):
            bits = round(log / math.log(2) - sum(math.log2(chances[x]) for x in part), 9)
            if bits >= least and bits > -math.inf:
                matches[start, end] = -bits, 0
        return matches

    expected = by_the_rule(matches_in, "pqr", text, "+-", every, circular)
    options = {"min_score": least, "background": background, "all": every, "circular": circular}
    for thresholds in ALONE, {"byte_bounds": False}, {"scan_chunk": 3}, {}:
        model = tuned(grammar, **thresholds)
        assert in_record(model.search_many(["AC", text, "G"], **options), 1) == expected
    assert finders(model, **options) == ["OddsFinder"]


@pytest.mark.parametrize(
    ("head", "symbols", "others"),
    [
        ("alphabet dna", "ACGT", "Nu"),
        ("alphabet protein", "ACDEFGHIKLMNPQRSTVWY", "XBU"),
        ("alphabet [a-cé]", "abcé", "ü"),
    ],
)
def test_the_bounds_lose_no_hit_in_a_longer_text(head, symbols, others):
    rng = random.Random(1)
    grammar = "\n".join([head, *(loopless_class(rng, f"m{n}", symbols) for n in range(6))])
    text = "".join(rng.choices(symbols * 5 + others, k=17_000))
    for options in {"min_score": 2}, {"min_score": 1, "window": 3}:
        hits = structpr.loads(grammar).search(text, **options)
        expected = tuned(grammar, **ALONE).search(text, **options)
        assert len(hits) > 100
        assert hits.costs == pytest.approx(expected.costs, abs=1e-8)
        for column in "starts", "ends", "labels", "strands":
            assert getattr(hits, column).tolist() == getattr(expected, column).tolist()


STREAMED = {
    "a motif": ('class m = iupac "ACRC"', {"max_distance": 2}),
    "motifs": ('class m = iupac "ACACGT"; class n = /AAA.?AA/', {"max_distance": 1}),
    "loops": (r"class m = /A(CA)+T?/; class n = /\b\w+\b/", {}),
    "loops with edits": ("costs { missing: 0.7 }; class m = /GA(CA)+T/", {"max_distance": 1.7}),
    "an endless match": ("class m = /A.*T/; class n = /^.*?GG/", {}),
    "lazy": ("class m = /A[CG]*?[GT]/; class n = /C.{0,5}?A$/", {"max_distance": 1}),
    "a window": ('S -> "A" S "T" | "C" S | "CA"', {"max_distance": 1, "window": 7}),
    "odds": ('S -> C C C C?; C -> "A" @ 0.5 | "C" @ 0.3 | [GT]', {"min_score": -9}),
    "odds with loops": ('S -> "A" S @ 0.5 | "C" @ 0.4 | .', {"min_score": -3, "window": 5}),
}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", STREAMED)
def test_a_stream_has_the_same_hits_in_the_same_order(name, seed):
    rng = random.Random(seed)
    grammar, options = STREAMED[name]
    options = options | {"all": seed == 3, "circular": seed == 2}
    pieces = ["A", "C", "G", "T", "CA", "CACA", "AAAA", "TG", "-"]
    texts = ["".join(rng.choices(pieces, k=count)) for count in (2, 0, 110, 3, 1, 20)]
    sizes = {"least_piece": 9, "most_piece": 60, "piece_matches": 5, "piece_margin": 0}
    model = tuned(f"alphabet dna; {grammar}", **sizes, **INDEXED)
    streamed = list(Searcher(model, SearchOptions.of(**options)).stream(texts, 1))
    assert len(streamed) > 1
    assert [hit for hits in streamed for hit in hits] == list(model.search_many(texts, **options))


@pytest.mark.parametrize("rising", [False, True])
def test_a_chain_of_ever_better_matches_is_followed_to_its_end(rising):
    """Each pair of letters overlaps a better one, so the last of them decides about the first."""
    letters = [chr(0x100 + n) for n in range(61)]
    pairs = " | ".join(
        f'"{a}{b}" @ {n + 1}' for n, (a, b) in enumerate(itertools.pairwise(letters))
    )
    if not rising:
        pairs = re.sub(r"@ (\d+)", lambda found: f"@ {100 - int(found[1])}", pairs)
    model = tuned(f"normalize; S -> {pairs}", least_piece=4, most_piece=200, piece_margin=1)
    for stop in 60, 61:
        text = "x" * 30 + "".join(letters[61 - stop : stop]) + "x" * 300
        searcher = Searcher(model, SearchOptions())
        streamed = [hit for hits in searcher.stream([text], 1) for hit in hits]
        assert streamed == list(model.search(text))
        assert len(streamed) in (29, 30)


@pytest.mark.parametrize(
    "grammar", ["class m = /a+/", 'S -> "a" @ 0.9 | "b"', "class m = /ab/; class n = /ba/"]
)
def test_a_piece_stays_small_where_hits_begin_to_crowd(grammar):
    spooled = LongText("long")
    spooled.append("b" * 50_000 + "ab" * 10_000)
    model = tuned(grammar, least_piece=100, piece_matches=500, **INDEXED)
    sizes = [len(hits) for hits in Searcher(model, SearchOptions()).stream([spooled], 1)]
    assert sum(sizes) == 10_000 * len(model)
    assert max(sizes) <= 2000


def test_a_stream_counts_in_the_text_as_given():
    model = tuned('S -> "éa"', least_piece=3, most_piece=3)
    searcher = pickle.loads(pickle.dumps(Searcher(model, SearchOptions())))
    streamed = searcher.stream(["e\u0301a " * 9, "éa"], 1)
    found = [(hit.record, hit.start, hit.end) for hits in streamed for hit in hits]
    assert found == [*((0, 4 * n, 4 * n + 3) for n in range(9)), (1, 0, 2)]
