"""Search against brute force, with every filter and chunk size."""

import math
import multiprocessing
import pickle
import random
import re
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import structpr
from structpr.core.alphabet import Alphabet
from structpr.core.longtext import LongText
from structpr.grammar.expressions import Nonterminal
from structpr.grammar.regex import parse_search_regex
from structpr.grammar.rules import Grammar, Rule
from tests import reference
from tests.engines import hits_reference as rule
from tests.engines.tuning import tuned
from tests.reference import spr
from tests.strategies import grammars, prices, regular_grammars

pytestmark = pytest.mark.filterwarnings("ignore:.*inconsistent")

PATHS = {
    "scan": {},
    "bits": {"least_filtered": 0, "least_swept": math.inf},
    "sweep": {"least_filtered": 0, "least_swept": 0, "most_bit_rows": 0},
    "both": {"least_filtered": 0, "least_swept": 0},
    "logarithms": {"most_product_window": 3},
}


def search(text, path, chunk, texts, limit, **options):
    sizes = dict.fromkeys(["scan_chunk", "lazy_starts", "least_chart"], chunk)
    model = tuned(text, meeting_stride=min(chunk, 64), chart_windows=0, **sizes, **PATHS[path])
    return model.search_many(texts, limit, **options)


def spans(hits, record=0):
    return [(h.start, h.end, pytest.approx(h.cost, abs=1e-8)) for h in hits if h.record == record]


def check(model, matches, text, limit, path, chunk, aligned=True, **options):
    """Both with and without `all`, in a record between others."""
    for every, choose in (True, rule.first_for_each_end), (False, rule.hits):
        hits = search(model, path, chunk, ["ab", text, "", "b"], limit, all=every, **options)
        chosen = choose(matches, len(text))
        assert spans(hits, 1) == [(*span, matches[span][0]) for span in chosen]
        for hit in (hit for hit in hits if hit.record == 1 and aligned):
            gaps = sum(edit.kind != "substitute" for edit in hit.edits)
            assert gaps == matches[hit.start, hit.end][1]
            assert sum(edit.cost for edit in hit.edits) == pytest.approx(hit.cost)


def limit_for(table, edits):
    values = [v for v in (*table.defaults.values(), *table.named.values()) if v < math.inf]
    return float(edits * max(values, default=0))


tables = st.just(reference.Prices()) | prices()
paths = st.sampled_from(["scan", "bits", "sweep", "both"])
chunks = st.integers(1, 7) | st.just(1000)
edit_counts = st.sampled_from([0, 1, 1, 2])


@settings(max_examples=40)
@given(
    regular_grammars,
    tables,
    st.text("aabbcx", max_size=6),
    edit_counts,
    paths,
    chunks,
    st.booleans(),
)
def test_regular_classes(grammar, table, text, edits, path, chunk, circular):
    limit = limit_for(table, edits)
    matches = rule.grammar_matches(grammar, text, table, limit, circular)
    check(f"costs {table}\n{spr(grammar)}", matches, text, limit, path, chunk, circular=circular)


@settings(max_examples=30)
@given(
    grammars(),
    tables,
    st.text("aabbcx", max_size=7),
    edit_counts,
    chunks,
    st.integers(1, 5),
    st.booleans(),
)
def test_context_free_classes(grammar, table, text, edits, chunk, window, circular):
    model = f"costs {table}\n{spr(grammar)}\nS -> Z Z; Z -> Z"  # which makes it type 2
    limit = limit_for(table, edits)
    matches = rule.grammar_matches(grammar, text, table, limit, circular, window)
    check(model, matches, text, limit, "scan", chunk, window=window, circular=circular)


@settings(max_examples=30)
@given(grammars(), st.text("abc", max_size=6), chunks, st.sampled_from([3, 200]), st.booleans())
def test_stochastic_classes(grammar, text, chunk, window, circular):
    background = {"a": 0.5, "b": 0.3, "c": 0.2}
    matches = {}
    for start, end, part in rule.stretches(text, circular, window):
        odds = reference.probability(grammar, part) / math.prod(background[x] for x in part)
        if odds and math.log2(odds) >= -3.1:
            matches[start, end] = round(-math.log2(odds), 9), 0
    model = f"alphabet a b c\n{spr(grammar, weights=True)}"
    options = {"window": window, "min_score": -3.1, "background": background, "circular": circular}
    for every, choose in (True, rule.first_for_each_end), (False, rule.hits):
        hits = search(model, "logarithms", chunk, [text], None, all=every, **options)
        found = [(h.start, h.end, pytest.approx(h.cost, abs=1e-5)) for h in hits]
        assert found == [(*span, matches[span][0]) for span in choose(matches, len(text))]


def expressions(signs):
    return st.recursive(
        st.sampled_from(["a", "b", "ab", "c", "[ab]", ".", "aab", ""]),
        lambda inner: st.one_of(
            st.tuples(inner, inner).map("".join),
            st.tuples(inner, inner, inner).map("".join),
            st.tuples(inner, inner).map(lambda pair: f"({pair[0]}|{pair[1]})"),
            st.tuples(inner, st.sampled_from(signs)).map(lambda pair: f"(?:{pair[0]}){pair[1]}"),
        ),
        max_leaves=6,
    )


GREEDY = ["*", "+", "?", "{2}", "{1,3}", "{2,}"]
greedy_patterns = expressions(GREEDY)
mixed_patterns = expressions([*GREEDY, *(f"{sign}?" for sign in GREEDY)])
lazy_patterns = st.tuples(
    mixed_patterns, mixed_patterns, st.sampled_from(["*?", "+?", "??", "{1,3}?"]), mixed_patterns
).map(lambda parts: "{}(?:{}){}{}".format(*parts))
openings = st.sampled_from(["", "", "", "^", "(^|a)", r"\b", r"(b|\b)"])
closings = st.sampled_from(["", "", "", "$", "(b|$)", r"\b", r"(\b|a|$)"])


@pytest.mark.parametrize("is_lazy", [False, True])
@settings(max_examples=60)
@given(
    st.data(),
    openings,
    closings,
    tables,
    st.text("aaabbbcx-", max_size=12),
    edit_counts,
    paths,
    chunks,
    st.booleans(),
)
def test_regular_expressions(
    is_lazy, data, before, after, table, text, edits, path, chunk, circular
):
    pattern = f"{before}(?:{data.draw(lazy_patterns if is_lazy else greedy_patterns)}){after}"
    limit = limit_for(table, edits)
    right = parse_search_regex(pattern, Alphabet())
    grammar = Grammar((Rule((Nonterminal("S"),), right),), "S")
    matches = rule.backtracked_matches(grammar, text, table, limit, circular, is_lazy)
    model = f"costs {table}\nclass m = /{pattern}/"
    check(model, matches, text, limit, path, chunk, circular=circular)


@settings(max_examples=60)
@given(openings, lazy_patterns, closings, st.text("aaabbbc-", max_size=10), chunks)
def test_lazy_repeats_choose_as_re_does(before, middle, after, text, chunk):
    pattern = f"{before}(?:{middle}){after}"
    matches = {}
    for start in range(len(text)):
        # The lookbehind asks for a match that is not empty.
        if found := re.compile(f"(?:{pattern})(?<=.{{{start + 1}}})").match(text, start):
            matches[found.span()] = 0, 0
    check(f"class m = /{pattern}/", matches, text, 0, "both", chunk)


@settings(max_examples=30)
@given(
    st.sampled_from(['"a" S "b" | {}', '{} | "a" S S', '"c" {} S?', '"a" (S | {})*? "b"']),
    lazy_patterns,
    st.text("aabbcx", max_size=9),
    st.integers(0, 1),
    chunks,
    st.sampled_from([None, 3, 6]),
    st.booleans(),
)
def test_lazy_repeats_in_rules(rules, pattern, text, limit, chunk, window, circular):
    # Without missing symbols the reference cannot recurse for ever.
    table = reference.Prices((math.inf, 1, 1))
    model = f"costs {table}\nS -> {rules.format(f'/{pattern}/')}\nZ -> Z Z"
    grammar = structpr.loads(model)["main"].grammar
    longest = window or math.inf
    matches = rule.backtracked_matches(grammar, text, table, limit, circular, True, longest)
    check(model, matches, text, limit, "scan", chunk, window=window, circular=circular)


@settings(max_examples=40)
@given(
    st.text("ACGTRN", min_size=2, max_size=6),
    st.data(),
    st.sampled_from([(1, 1, 1), (1, 2, 1), (2, 2, 3), (1, 1, math.inf)]),
    st.integers(0, 2),
    paths,
    chunks,
    st.booleans(),
)
def test_motifs_on_both_strands(motif, data, defaults, limit, path, chunk, circular):
    letters = [{"R": "AG", "N": "ACGT"}.get(code, code) for code in motif]
    copy = "".join(each[0] for each in letters)
    pieces = [copy, copy[1:], copy[:-1], reverse_complement(copy), *"ACGT"]
    text = "".join(data.draw(st.lists(st.sampled_from(pieces), max_size=5)))
    table = reference.Prices(defaults)
    price = rule.with_gaps(table)

    def in_motif(kind, *named):
        return 0 if kind == "substitute" and named[1] in named[0] else price(kind, "A", "C")

    expected = {}
    for strand, read in ("-", reverse_complement(text)), ("+", text):
        matches = {}
        for start, end, part in rule.stretches(read, circular, len(motif) + limit):
            cost, gaps = rule.cost_and_gaps(reference.pair_distance(letters, part, in_motif))
            if cost <= limit:
                matches[start, end] = cost, gaps
        for start, end in rule.hits(matches, len(text)):
            left = start if strand == "+" else -end % len(text)
            expected[left, left + end - start, matches[start, end][0]] = strand
    model = f'alphabet dna; costs {table}; class m = iupac "{motif}"'
    hits = search(model, path, chunk, [text], limit, circular=circular)
    assert [((h.start, h.end, h.cost), h.strand) for h in hits] == sorted(
        expected.items(), key=lambda item: (*item[0][:2], item[1])
    )


@pytest.mark.parametrize(
    ("grammar", "text", "limit", "found"),
    [
        (r"class m = /\bcolor\b/", "discolored colr", 1, [(11, 15, 1, "3=1D1=")]),
        (r"class m = /\b\S+\b/", "(hi), you.", 0, [(1, 3, 0, "2="), (6, 9, 0, "3=")]),
        (r"class m = /\b-a/", "-a b-a", 0, [(4, 6, 0, "2=")]),
        (r"class m = /(?a)\ba/", "éa", 0, [(1, 2, 0, "1=")]),
        ("class m = /abc/", "abd", 1e13, [(0, 3, 1, "2=1X")]),
        ('S -> "a" S "c" | "b"', "abd", 1e13, [(0, 1, 1, "1X"), (1, 2, 0, "1="), (2, 3, 1, "1X")]),
        ("class m = /abc/; costs { substitute: 1e-12 }", "abd", 1, [(0, 3, 1e-12, "2=1X")]),
        ("class m = /abc/; costs { substitute: 1e-12 }", "abd", 1e13, [(0, 3, 1e-12, "2=1X")]),
        ("class m = /abc/; costs { substitute: 1e-12 }", "abd", 0, []),
        # One extra and one missing symbol would be fewer edits, at the same cost.
        ("class m = /^abc$/; costs { missing: 2 }", "bca", 3, [(0, 3, 3, "3X")]),
        (
            "class m = /ab(c|$)/; costs { missing: 3; extra: 0.5 }",
            "abxyy",
            1,
            [(0, 3, 1, "2=1X")],
        ),
        ('S -> "<" .+? ">"', "<a>b<c>", 0, [(0, 3, 0, "3="), (4, 7, 0, "3=")]),
        ('S -> S "," T | T; T -> /<.+?>/', "<a>,<b> <c>", 0, [(0, 7, 0, "7="), (8, 11, 0, "3=")]),
    ],
)
def test_hits_and_their_alignments(grammar, text, limit, found):
    model = structpr.loads(grammar)
    for each in model, structpr.loads(model.dumps()):
        assert [(h.start, h.end, h.cost, h.cigar) for h in each.search(text, limit)] == found


def test_runs_from_many_starts_share_their_way():
    hits = structpr.loads("class m = /a.*?b/").search("a" * 50_000 + "b")
    assert spans(hits) == [(0, 50_001, 0)]


def test_codes_are_complemented():
    model = structpr.loads('alphabet dna; class m = iupac "AACGGTTAC"')
    assert [hit.matched for hit in model.search("GTAARCGTT", 1)] == ["AACGYTTAC"]


@pytest.mark.parametrize(
    "grammar", ['alphabet dna; class m = iupac "GATTC"', 'S -> "G" S "C" | /A.*?T/']
)
def test_hits_can_be_pickled(grammar):
    hits = structpr.loads(grammar).search("ccGATTCaaGAGTC", 1)
    copy = pickle.loads(pickle.dumps(hits))
    assert len(copy) > 1
    assert copy == hits
    assert [(h.matched, h.cigar, h.edits) for h in copy] == [
        (h.matched, h.cigar, h.edits) for h in hits
    ]
    assert pickle.loads(pickle.dumps(hits[0])).cigar == hits[0].cigar


def test_a_pool_of_processes():
    model = structpr.loads("class m = /ab+/")
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        found = pool.map(model.search, ["xabb", "b"])
    assert [[hit.matched for hit in hits] for hits in found] == [["abb"], []]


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
    options = {"all": seed % 4 < 2, "match_n": seed % 2 == 0}
    expected = tuned(model, least_filtered=math.inf).search(text, seed % 3, **options)
    assert len(expected) > 1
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


@pytest.mark.parametrize("match", ["GACGTCCGAAGTGCATGGCT", "GACGTCCGTAAGTGCATTGGCT"])
def test_the_filter_finds_a_match_at_every_offset(match):
    model = structpr.loads('alphabet dna; class c = iupac "GACGTCCGAAGTGCATGGCT"')
    hits = model.search(match.ljust(41, "A") * 2000, 2, strand="+")
    assert hits.starts.tolist() == list(range(0, 41 * 2000, 41))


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
        ("alphabet a b; S -> a @ 1", {"background": dict.fromkeys("abz", 1)}, 'names "z"'),
        ("S -> [ab] @ 1", {"max_distance": 1}, "--max-distance"),
        ('S -> "a"', {"window": 5}, "--window"),
        ('S -> "a" S "b" | ε', {"window": 2.5}, "whole number"),
        ('S -> "a"', {"min_score": 0}, "min_score"),
        ('S -> "a"', {"background": {"a": 1}}, "--background"),
        ('S -> "a"', {"classes": []}, "classes"),
        ('class a = /a/; class b { S -> "b" @ 1 }', {"classes": "a", "min_score": 1}, "min_score"),
        ("class m: stochastic = /^a/", {}, "anchor"),
        ("class m: stochastic = /a+?/", {}, "lazy"),
        ("class m = /ab/; costs { substitute: 1e-20 }", {"max_distance": 1}, "cheapest edit"),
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


@pytest.mark.parametrize("pattern", [r"\bGA(TC)+A", r"GA.+?TCA\b"])
@pytest.mark.parametrize("circular", [False, True])
def test_a_text_on_disk_has_the_same_hits(pattern, circular):
    text = "".join(random.Random(0).choices("ACGT ", k=70_000))
    spooled = LongText("long")
    spooled.append(text)
    model = structpr.loads(f"alphabet dna; class m = /{pattern}/")
    hits = model.search(spooled, 1, circular=circular)
    assert len(hits) > 10
    assert hits == model.search(text, 1, circular=circular)
