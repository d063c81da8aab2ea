"""An input of every kind, whose records belong in turn to the classes `x` and `y`, and to none."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from structpr.formats.files import open_binary


class Input(NamedTuple):
    grammar: str
    head: str
    record: Callable[[int], str]
    tail: str = ""
    options: tuple[str, ...] = ()

    def text(self, numbers):
        return self.head + "".join(map(self.record, numbers)) + self.tail


def cycle(form, *values):
    return lambda n: form.replace("#", str(n)).replace("$", values[n % 3])


def split_files(folder):
    def text(path):
        with open_binary(path) as file:
            return file.read().decode()

    return {path.stem: text(path) for path in Path(folder).iterdir()}


STRINGS = "class x = /a+/; class y = /b+/"
TREES = 'objects trees; max-distance 0; class x = etalons "{a}"; class y = etalons "{a{b}}"'
GRAPHS = 'objects graphs; max-distance 0; class x = etalons "n:a"; class y = etalons "n:b"'
ATTRIBUTED = 'attributes h; class x { S -> "P" "R"{h < 1} }; class y { S -> "P" "R"{h > 2} }'
SERIES = "encode sax { segments: 2; symbols: 3 }; class x = /ac/; class y = /ca/"
EVENTS = 'symbols words; class x { S -> "open" "pay" }; class y { S -> "open" "quit" }'
SHAPES = ("1,2,8,9", "9,8,2,1", "1,9,9,1")
ARFF = "@relation r\n" + "".join(f"@attribute {name} numeric\n" for name in ("id", *"abcd"))
GRAPHML = (
    '<?xml version="1.0"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    '<!-- größe <graph> --><key id="k" for="node" attr.name="label"/>'
)
NODE = '<node id="n"><data key="k">$</data></node>'
NAMED = '<string key="concept:name" value="$"/>'
EVENT = f"<event>{NAMED}</event>"

INPUTS = {
    "strings.txt": Input(STRINGS, "", cycle("$\r\n\n \n", "aaaa", "bbbb", "abab")),
    "reads.txt": Input(STRINGS, "; note\n", cycle(">r#\n$\n", "a", "b", "c")),
    "trees.txt": Input(TREES, "", cycle("$\n", "{a}", "{a{b}}", "{c{c}}")),
    "trees.tsv": Input(TREES, "id\ttree\n", cycle("t#\t$\n", "{a}", "{a{b}}", "{c}")),
    "graphs.txt": Input(GRAPHS, "", cycle("node:$\n", *"abc")),
    "graphs.graphml": Input(
        GRAPHS, GRAPHML, cycle(f'<graph id="é#">{NODE}</graph> ', *"abc"), "</graphml>\n"
    ),
    "attributed.txt": Input(ATTRIBUTED, "", cycle("PR{h=$}\n", *"031")),
    "symbols.csv": Input(ATTRIBUTED, "id,symbol,h\n", cycle("s#,P,\ns#,R,$\n", *"031")),
    "series.csv": Input(SERIES, "Title\n\nid,a,b,c,d\n", cycle("s#,$\n", *SHAPES)),
    "series.arff": Input(SERIES, ARFF + "@data\n", cycle("#,$\n", *SHAPES)),
    "series.jsonl": Input(SERIES, "", cycle('{"id": "s#", "series": [$]}\n', *SHAPES)),
    "log.xes": Input(
        EVENTS,
        '<?xml version="1.0"?>\n<log xes.version="1.0"><!-- größe <trace> -->',
        cycle(
            f"<trace>{NAMED.replace('$', 'é#')}{EVENT.replace('$', 'open')}{EVENT}</trace> ",
            "pay",
            "quit",
            "open",
        ),
        "</log>\n",
    ),
    "log.csv": Input(
        EVENTS,
        "case,activity,time\n",
        cycle("c#,$,2\nc#,open,1\n", "pay", "quit", "open"),
        options=("--events",),
    ),
}
