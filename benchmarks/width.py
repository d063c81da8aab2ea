"""Public calls on tiny and on awkward inputs, one core: `python benchmarks/width.py [NAME...]`.

`tiny` gives warm times. The others give the first call, which builds the tables, and the second.
"""

import itertools
import random
import resource
import sys
import warnings
from functools import partial

import numpy as np
from parsing import EXPRESSIONS, RNA, expression
from timing import best_of

import structpr

rng = random.Random(0)


def text(size, letters="ACGT"):
    return "".join(rng.choices(letters, k=size))


def tiny():
    regular = structpr.loads("class a = /(ab)+c/; class b = /b+/")
    costly = structpr.loads("costs { missing: 0.5 }; class a = /(ab)+c/; class b = /b+/")
    listed = structpr.loads("class a = etalons " + " ".join(f'"{text(8)}"' for _ in range(500)))
    parsed, rna = structpr.loads(EXPRESSIONS), structpr.loads(RNA)
    general = structpr.loads("alphabet a b c; S -> a S B c | a b c; c B -> B c; b B -> b b")
    chance = structpr.loads('S -> "a" S @ 0.5 | "b"')
    costs = structpr.Costs(missing=0.5)
    calls = {
        "predict, exact": lambda: regular.predict(["ababc"]),
        "predict, nearest": lambda: costly.predict(["abac"]),
        "predict, 500 etalons": lambda: listed.predict(["ACGTACGT"]),
        "predict, Bayes": lambda: chance.predict(["aab"]),
        "predict, context-free": lambda: parsed.predict(["1+2*(3+4)"]),
        "predict, type 1": lambda: general.predict(["aabbcc"]),
        "accepts": lambda: regular.accepts(["ababc"]),
        "memberships": lambda: regular.memberships(["ababc"]),
        "distances, context-free": lambda: parsed.distances(["1+2*(3+4"]),
        "log_probabilities, context-free": lambda: rna.log_probabilities(["gggaaaccc"]),
        "explain, regular": lambda: costly.explain("abac").edits,
        "explain, context-free, with the tree": lambda: parsed.explain("1+2*(3+4").tree,
        "count_parses": lambda: parsed["main"].count_parses("1+2*(3+4)"),
        "search": lambda: regular.search("xxababcxx", 1),
        "distance": lambda: structpr.distance("kitten", "sitting"),
        "distance, weighted": lambda: structpr.distance("kitten", "sitting", costs),
    }
    for name, call in calls.items():
        print(f"| {name} | {best_of(call, 30)[0] * 1e3:.2f} ms |", flush=True)


def measure(name, call):
    first, second = (best_of(call, 1, warm=False) for _ in range(2))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"| {name} | {first[0]:.3f} s | {second[0]:.3f} s | {peak:.0f} MB |", flush=True)
    return second[1]


def long():
    cyclic = f"class c = /({'|'.join(text(9) for _ in range(7))})+/"
    model, string = structpr.loads(f"costs {{ missing: 0.7 }}; {cyclic}"), text(1_000_000)
    measure("distance of 1 M symbols to 50 states", lambda: model.distances([string]))
    measure(
        "explain 100,000 symbols against 50 states", lambda: model.explain(string[:100_000]).edits
    )
    mixed = [text(rng.choice([5, 50, 500])) for _ in range(20_000)] + [string[:300_000]]
    measure(
        "20,000 strings of mixed length, one of 300,000", lambda: model.distances(mixed, n_jobs=1)
    )
    ideal = string[:100_000]
    near = "".join(x if rng.random() > 0.001 else "N" for x in ideal)
    etalon = structpr.loads(f'class e = etalons "{ideal}"')
    measure("explain 100,000 symbols against an etalon as long", lambda: etalon.explain(near).edits)
    measure(
        "distance of two unrelated strings of 100,000",
        lambda: structpr.distance(ideal, string[-100_000:]),
    )
    costs = structpr.Costs(missing=2)
    measure(
        "weighted distance of two unrelated strings of 20,000",
        lambda: structpr.distance(ideal[:20_000], string[-20_000:], costs),
    )
    far = structpr.loads("class far = /[ACGT]*A[ACGT]{40}/")
    measure("1 M symbols, past the state limit", lambda: far.predict([string]))


def wide():
    words = [f"w{n}" for n in range(50_000)]
    lexicon = " | ".join(f'"{word}"' for word in words)
    model = measure(
        "load 50,000 words", lambda: structpr.loads(f'symbols words; S -> W+ "end"; W -> {lexicon}')
    )
    strings = [" ".join([*rng.choices(words, k=10), "end"]) for _ in range(20_000)]
    measure("20,000 sentences over 50,000 words", lambda: model.predict(strings, n_jobs=1))
    measure("distances of 500 of them", lambda: model.distances(strings[:500], n_jobs=1))
    lists = [string.split() for string in strings[:1000]]
    measure("cdist of 1,000 × 1,000 of them", lambda: structpr.cdist(lists, lists, n_jobs=1))
    measure(
        "the same, weighted",
        lambda: structpr.cdist(lists, lists, structpr.Costs(missing=2), n_jobs=1),
    )


def sentences(n_words, count, seed):
    """Of 50 words, from a chain in which each word is followed by one of twenty."""
    chain = random.Random(n_words)
    following = [chain.sample(range(n_words), 20) for _ in range(n_words)]
    own = random.Random(seed)
    made = []
    for _ in range(count):
        words = [own.randrange(n_words)]
        for _ in range(49):
            words.append(own.choice(following[words[-1]]))
        made.append([f"w{word}" for word in words])
    return made


def weighted():
    """The time of a symbol with 20 words and with 1,500. The sweep checks a few answers."""
    from structpr.engines.setup import Thresholds
    from structpr.learn import Alergia, KTestable

    def learnt(learner, train):
        return learner.fit(train, ["c"] * len(train)).model_

    def fuzzy(train):
        pairs = {pair for each in train for pair in itertools.pairwise(["start", *each])}
        arcs = [f'q{a} -> q{b}: "{b}" @ 0.{int(b[1:]) % 9 + 1}' for a, b in sorted(pairs)]
        arcs += [f"final q{word}" for word in sorted({b for _, b in pairs})]
        block = "\n".join(["start qstart", *arcs])
        return structpr.loads(f"symbols words\nclass c: fuzzy = automaton {{\n{block}\n}}")

    kinds = {
        "deterministic, stochastic": lambda train: learnt(KTestable(2, smoothing=0), train),
        "deterministic, fuzzy": fuzzy,
        "smoothed bigrams": lambda train: learnt(KTestable(2), train),
        "smoothed trigrams": lambda train: learnt(KTestable(3), train),
        "ALERGIA": lambda train: learnt(Alergia(), train),
    }
    for name, make in kinds.items():
        task = "memberships" if "fuzzy" in name else "log_probabilities"
        works = {"": [], ", a word in 20 unseen": []}
        for n_words in (20, 1500):
            train = sentences(n_words, 400, 1)
            model = make(train)
            score = partial(getattr(model, task), n_jobs=1)
            seen = [" ".join(each) for each in train] * 5
            unseen = [" ".join(x if rng.random() > 0.05 else "new" for x in y) for y in train] * 5
            for pair, strings in zip(works.values(), (seen, unseen), strict=True):
                pair.append(partial(score, strings))
            if n_words == 20 or name.startswith("deterministic"):  # The sweep can take minutes.
                swept = structpr.Model(model.specification, Thresholds(least_followed_arcs=np.inf))
                np.testing.assert_allclose(
                    score(unseen[:8]), getattr(swept, task)(unseen[:8]), 1e-9
                )
        for more, pair in works.items():
            rounds = [[best_of(work, 1)[0] for work in pair] for _ in range(5)]
            few, many = np.min(rounds, axis=0) / 100_000 * 1e9
            times = f"{few:.0f} ns | {many:.0f} ns | {many / few:.1f}×"
            print(f"| {name}{more} | {times} |", flush=True)


def learnt_classes():
    """52 classes of smoothed trigrams over 1,500 words, with the building of their tables."""
    from structpr.learn import KTestable

    train = sentences(1500, 52 * 16, 1)
    labels = [f"c{n % 52}" for n in range(len(train))]
    model = KTestable(3).fit(train, labels).model_
    found = measure("208 strings, 52 learnt classes", lambda: model.predict(train[:208], n_jobs=1))
    assert found.tolist() == labels[:208]


def classes():
    strings = [text(100) for _ in range(20_000)]
    for name, form in {"prefixes": "{}.*", "motifs": ".*{}.*"}.items():
        source = "\n".join(f"class c{n} = /{form.format(text(10))}/" for n in range(1000))
        model = measure(
            f"load 1,000 classes of {name}", lambda source=source: structpr.loads(source)
        )
        measure("classify 20,000 strings", lambda model=model: model.predict(strings, n_jobs=1))
        measure("accepts", lambda model=model: model.accepts(strings, n_jobs=1))
        measure(
            "2,000 within distance 1",
            lambda model=model: model.predict(strings[:2000], max_distance=1, n_jobs=1),
        )
    measure("check them", lambda: model.check())


def other():
    greek = [text(100, "αβγδεζηθ日本") for _ in range(200_000)]
    model = structpr.loads("class a = /.*αβγδ.*/; class b = /日.*/")
    measure("200,000 non-ASCII strings", lambda: model.predict(greek, n_jobs=1))
    parsed = structpr.loads(EXPRESSIONS)
    sums = [expression(rng, 21) for _ in range(100_000)]
    measure("100,000 short expressions", lambda: parsed.predict(sums, n_jobs=1))
    good = expression(rng, 20_001)
    measure("parse 1 M symbols", lambda: parsed["main"].parse("+".join([good] * 50)))
    damaged = "".join(x if rng.random() > 0.0005 else "?" for x in good)
    measure("repair 20,000 symbols with 10 errors", lambda: parsed.explain(damaged).edits)
    measure(
        "repair 2,000 symbols with two lost brackets",
        lambda: parsed.explain("((" + expression(random.Random(1), 2001)).edits,
    )
    measure(
        "generate 20,000 strings", lambda: list(itertools.islice(parsed["main"].generate(), 20_000))
    )
    measure("sample 20,000 strings", lambda: list(itertools.islice(model["a"].sample(0), 20_000)))
    sites, genome = structpr.loads('alphabet dna; class s = iupac "GATC"'), text(10_000_000)
    measure("search 10 MB for 40,000 hits", lambda: sites.search(genome, n_jobs=1))
    reads = [genome[at : at + 72] for at in range(0, 7_200_000, 72)]
    adapter = structpr.loads('alphabet dna; class s = iupac "AGATCGGAAGAGCGGTTCAG"')
    measure("search 100,000 reads", lambda: adapter.search_many(reads, 2, n_jobs=1))
    measure("search 10 MB with 5 edits", lambda: adapter.search(genome, 5, n_jobs=1))
    measure(
        "explain 2,000 short strings",
        lambda: [x.edits for x in adapter.explain_all([r[:20] for r in reads[:2000]])],
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    names = ["tiny", "long", "wide", "weighted", "learnt_classes", "classes", "other"]
    for name in sys.argv[1:] or names:
        globals()[name]()
