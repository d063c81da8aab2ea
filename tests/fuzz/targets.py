"""What the fuzzer feeds: each reader, and then the model that it gives."""

import contextlib
import tempfile
import warnings
from itertools import islice
from pathlib import Path
from unittest import mock

import structpr
from structpr.core.alphabet import Alphabet
from structpr.dsl.typed import typed_string
from structpr.formats import files, records, sequences
from structpr.formats.decimals import NumberParser
from structpr.formats.events import read_events
from structpr.formats.files import open_text
from structpr.formats.numbers import read_numbers
from structpr.formats.records import ReadOptions, read_labelled, read_records
from structpr.formats.series import read_series
from structpr.formats.sources import open_source

ROOT = Path(__file__).parents[2]
# Low limits, so that each input is quick and the refusals are fuzzed too.
LIMITS = {"expansion": 3000, "states": 500, "arcs": 200_000, "search": 200, "chart": 5_000_000}


def use(model):
    text = model.dumps()
    try:
        again = structpr.loads(text)
    except structpr.GrammarError as error:
        raise AssertionError(f"what was saved does not load: {error}") from None
    assert again.classes == model.classes
    for work in (
        lambda: model.check().classes,
        lambda: model.explain("ab").edits,
        lambda: model.search("ab ab", 1),
    ):
        with contextlib.suppress(structpr.StructprError):
            work()
    for string in islice(model[model.classes[0]].generate(), 2):
        assert string in again[model.classes[0]], string


def text_reader(template):
    return lambda data: use(structpr.loads(template.replace("…", data.decode(errors="replace"))))


def file_reader(suffix):
    def read(data):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"input{suffix}")
            path.write_bytes(data)
            use(structpr.load(path))

    return read


def data_reader(read):
    """The file has no extension, so that its content chooses the format."""

    def feed_file(data):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "input")
            path.write_bytes(data)
            read(path)

    return feed_file


def typed(data):
    typed_string(data.decode(errors="replace"), Alphabet(words=True))


def encoder(data):
    from structpr.primitives import encoder_of

    text = f"encode {data.decode(errors='replace')}}}; symbols words; S -> ."
    encoder_of(structpr.loads(structpr.loads(text).dumps())).describe([[0, 1, 5, 2]])


def graphs(path):
    file = structpr.loads('objects graphs; class c = etalons "a:C"').specification
    with open_source(path) as source:
        return list(file.domain.read(source, file, ReadOptions()))


def shortcuts(path):
    """Even a small file takes the quick ways of a large one, and must give what the plain do."""

    def strings():
        chunks = read_records(path, ReadOptions(packed=True))
        return [row for each in chunks for row in zip(each.ids, each.strings, strict=True)]

    def numbers():
        table = read_numbers(path)
        return table.values.tobytes(), table.labels

    def outcome(read, *patched):
        sizes = mock.patch.multiple(files, _PIECE=40, CHUNK_SIZE=40)
        with (
            sizes,
            mock.patch.object(records, "CHUNK_SIZE", 40),
            mock.patch.object(*patched),
            contextlib.suppress(structpr.StructprError),
        ):
            return read()

    least = sequences, "LEAST_PACKED"
    assert outcome(strings, *least, 1) == outcome(strings, *least, 10**9)
    cut = NumberParser, "cut_columns"
    assert outcome(numbers, *cut, NumberParser.cut_columns) == outcome(
        numbers, *cut, lambda *_: None
    )


def longer_files():
    return [text + text.partition("\n")[2] * 4 for text in [*data_files(), "ab\nc d\n"]]


def data_files():
    return [
        "; c\n>r label=a\nAC GT\n>s b\nA\n",
        "@r a\nAC\n+\nII\n",
        'Title\n\nid;string;label\nr;"a;b";x\n',
        '{"string": ["a", "b"], "label": 1, "series": [[1, 2.5]]}\n',
        "2 2\n1 1 0\n0 2 1 0\n",
        ",label,x,y\n0,a,0.5,1\n1,b,2,NaN\n",
        "1 0,5 2\n2 3 4 -5,5\n",
        "@relation r\n@attribute x real\n@attribute c {a,'b c'}\n@data\n1,'b c' % note\n",
        "# c\n@problemName p\n@classLabel true a b\n@data\n1,2:3,4:a\n5,?:6,?:b\n",
        "@relation r\n@attribute x relational\n@attribute t real\n@end x\n@attribute c {a}\n"
        "@data\n'1,2\\n3,4',a\n",
        "colour,x,class\nred,1,a\nred,2,b\n,3,a\nblue,4,b\n",
        "case,activity,time,lifecycle\nc,a,31/01/24 9:05 PM,start\nc,b,1/2/24,complete\n",
        "case,activity,time\nc,a,31012024\nc,b,20240131120000\n",
        '<graphml><key id="w" attr.type="int"><default>1</default></key><graph><node id="a">'
        '<data key="w">2</data></node><edge source="a" target="a"/></graph></graphml>',
    ]


def xes_logs():
    return [
        '<?xml version="1.0"?><log xes.version="1.0"><global><string key="a b" value=""/></global>'
        '<classifier name="c" keys="a b \'concept:name\'"/>'
        '<trace><int key="concept:name" value="1"/>'
        '<event><string key="concept:name" value="x"><int key="n" value="1"/></string>'
        '<id key="a b" value="y"/><date key="time:timestamp" value="2024-01-31T09:00:00Z"/>'
        '<string key="lifecycle:transition" value="complete"/></event></trace><trace/></log>'
    ]


def nets():
    return [
        '<pnml><net><page><place id="i"><initialMarking><text>2</text></initialMarking></place>'
        '<place id="o"/><referencePlace id="r" ref="o"/><transition id="t"><name><text>a</text>'
        '</name></transition><transition id="u"><toolspecific activity="$invisible$"/></transition>'
        '<arc source="i" target="t"><inscription><text>2</text></inscription></arc>'
        '<arc source="t" target="r"/><arc source="i" target="u"/><arc source="u" target="i"/>'
        '</page><finalmarkings><marking><place idref="o"><text>1</text></place></marking>'
        "</finalmarkings></net></pnml>"
    ]


def meme_files():
    motif = "MOTIF m x\nletter-probability matrix: alength= 4 w= 2 nsites= 9\n.5 0 .5 0\n0 1 0 0\n"
    return [
        f"ALPHABET= ACGT\nstrands: +\nBackground letter frequencies\nA .3 C .2 G .2 T .3\n{motif}",
        f'ALPHABET "DNA"\nA "a" ~ T\nC ~ G\nN = ACGT\nEND ALPHABET\n{motif}URL u\n',
    ]


def process_trees():
    return [
        '<ptml><processTree root="r"><and id="r"/><xorLoop id="l"/><or id="o"/><xor id="x"/>'
        '<sequence id="s"/><manualTask id="a" name="a"/><automaticTask id="t"/>'
        + "".join(
            f'<parentsNode sourceId="{parent}" targetId="{child}"/>'
            for parent, child in ["rl", "ro", "la", "lx", "lt", "oa", "os", "xt", "xa", "sa", "sa"]
        )
        + "</processTree></ptml>"
    ]


def xes_log(path):
    read_events(path)
    read_events(path, time="time:timestamp", classifier="c")


def saved_model(data):
    from structpr import features

    features.loads(data)


def saved_models():
    import numpy as np

    from structpr import features

    rows, labels = np.array([[0, 1], [1, 1.5], [0.5, 3], [4, 5], [5, 4], [6, 7]]), list("aaabbb")
    kinds = (getattr(features, name) for name in features.__all__ if name[0].isupper())
    return [
        features.dumps(kind().fit(rows, labels)) for kind in kinds if hasattr(kind, "get_params")
    ]


def grammar_files():
    import tomllib

    cases = tomllib.loads((ROOT / "tests" / "data" / "cases.toml").read_text("utf-8"))["case"]
    shipped = (path.read_text("utf-8") for path in sorted((ROOT / "grammars").glob("*.spr")))
    return [*(case["grammar"] for case in cases), *(text for text in shipped if len(text) < 2000)]


def converted(suffix, texts=grammar_files):
    """Seeds made by our own writer."""

    def seeds():
        with tempfile.TemporaryDirectory() as folder:
            for text in texts():
                with (
                    contextlib.suppress(structpr.StructprError),
                    warnings.catch_warnings(action="ignore"),
                ):
                    structpr.loads(text).save(Path(folder, f"seed{suffix}"))
                    with open_text(Path(folder, f"seed{suffix}")) as file:
                        yield file.read()

    return seeds


def blocks():
    """Each class of the shipped machines, controlled grammars and arrays, as a file of its own."""
    for name in ("machines", "programmed", "copies", "letters"):
        text = structpr.load(ROOT / "grammars" / f"{name}.spr").dumps()
        sections = text.split("\n\n")
        head = sections.pop(0) if name == "letters" else ""
        yield from (f"{head}\n{section}" for section in sections)
    yield 'class m = conditional { S -> "a" S | T if "a"* S; T -> "b" unless .* S, if .+ }'


def arrays(path):
    model = structpr.load(ROOT / "grammars" / "letters.spr")
    with open_source(path) as source:
        for chunk in model.domain.read(source, model.specification, ReadOptions()):
            model.classify(chunk.strings)


def edits(data):
    model = structpr.loads(f"costs {{ {data.decode(errors='replace')}")
    model.extract(["ab", "acb"]).to_dicts()
    use(model)


def list_file(path):
    model = structpr.loads(f'max-distance 1; part p = etalons from "{path.as_posix()}"; S -> p "x"')
    model.extract(["ax", "AC"]).to_dicts()
    use(model)


# By name: the reader, and what gives its first inputs.
TARGETS = {
    "spr": (text_reader("…"), grammar_files),
    "regex": (
        text_reader("class r = /…/"),
        lambda: [r"^(?i:a|[^b-d\w])*?\x41{2,3}(?P<n>.)$", r"(?x) a+ \N{DIGIT ONE} #c"],
    ),
    "interleaving": (
        text_reader("costs { substitute: inf }\nS -> …"),
        lambda: [
            '"a" ("b"+ || A? || [cd]{2})* | x:("a" || ε)\nA -> A "e" | "a" || .',
            '"(" S ")" | p || "b"\npart p { T -> "a" || "c"; max-distance 1 }',
        ],
    ),
    "edits": (
        edits,
        lambda: [
            'swap: 1; swap "ab": .5; gap: 2; substitute "a" <-> [bc] "c": 1/3\n}\nS -> x:"ba"+',
            'substitute "ba" -> "a": 0; gap: inf }; S -> "b" S p | ε; part p = etalons "a" "bc"',
            'swap "ab" "c": 1 }; symbols words; part p = /a b/ { max-distance 1 }; S -> p || "c"',
        ],
    ),
    "prosite": (
        text_reader('alphabet protein; class p = prosite "…"'),
        lambda: ["<C-x(2,4)-{P}-[GA>].", "[<M]-A(3)>"],
    ),
    "weights": (
        text_reader("class x = weights {…}; class y = weights {}"),
        lambda: ['bias: -1/2; ^ "ab": 2e-3\n "b" "\\n" $: -1'],
    ),
    "usual": (
        text_reader("symbols words; class x = usual {…}"),
        lambda: ['max-step: 2; max-tally: .5; ^ "ab": 3; "ab" $: 1; columns "ab" "c"; tally: 1 0'],
    ),
    "encoders": (
        encoder,
        lambda: [
            "cosine { channels: 1; view: 1 window 16 step 2 padded cuts 0 . -1 . . . . 2",
            "sax { segments: 2; finer: 4 8; differences: true; runs: 1 2",
        ],
    ),
    "typed": (typed, lambda: ['("log in", "a\\n",\n "é")']),
    "nltk": (
        file_reader(".pcfg"),
        lambda: ["%start S\nS -> A 'b' [0.5] | \\\n [.5] # c\nA -> \"a\" [1]"],
    ),
    "jflap": (file_reader(".jff"), converted(".jff")),
    "blocks": (text_reader("…"), blocks),
    "machines": (file_reader(".jff"), converted(".jff", blocks)),
    "arrays": (data_reader(arrays), lambda: ["#./##\n###/.#.\n", "#.\n##\n\n###\n.#.\n"]),
    "att": (file_reader(".att"), converted(".att")),
    "pnml": (file_reader(".pnml"), lambda: [*nets(), *converted(".pnml")()]),
    "ptml": (file_reader(".ptml"), lambda: [*process_trees(), *converted(".ptml")()]),
    "fasta": (file_reader(".fa"), lambda: ["; c\n>a first\nACG\nRn\n>b\nTT\n"]),
    "jaspar": (
        file_reader(".jaspar"),
        lambda: [">m x\nA [ 4 0 ]\nC [ 1 9 ]\nG [ 2 0.5 ]\nT [ 2 0 ]\n", "1\n0\n2e1\n3"],
    ),
    "meme": (file_reader(".meme"), meme_files),
    "lists": (data_reader(list_file), lambda: ["word,count\nab,2\nac,0.5\n", *data_files()]),
    "saved": (saved_model, saved_models),
    "records": (data_reader(lambda path: list(read_records(path))), data_files),
    "shortcuts": (data_reader(shortcuts), longer_files),
    "labelled": (data_reader(read_labelled), data_files),
    "series": (data_reader(lambda path: list(read_series(path))), data_files),
    "numbers": (data_reader(read_numbers), data_files),
    "events": (data_reader(read_events), data_files),
    "xes": (data_reader(xes_log), xes_logs),
    "graphs": (data_reader(graphs), data_files),
}


def feed(name, data):
    """Whether the input was taken, rather than refused."""
    with (
        contextlib.suppress(structpr.StructprError),
        structpr.limits(**LIMITS),
        warnings.catch_warnings(action="ignore"),
    ):
        TARGETS[name][0](data)
        return True
    return False
