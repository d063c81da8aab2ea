"""The commands on event logs."""

import gzip
import json
from itertools import pairwise, product
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.exchange.test_pnml import NET

RULES = 'symbols words; S -> "open" "pay" "close"'


def xes(*traces, head=""):
    event = '<event><string key="concept:name" value="{}"/></event>'
    body = "".join(f"<trace>{''.join(map(event.format, each.split()))}</trace>" for each in traces)
    return f'<?xml version="1.0"?>\n<log xes.version="1.0">{head}{body}</log>'


def test_xes_needs_no_option_unless_it_is_piped(cli):
    log = xes("open pay close", "open", "pay")
    files = {"g.spr": RULES, "a.xes.gz": gzip.compress(log.encode()), "a.xml": log}
    done = cli("classify", "g.spr", "a.xes.gz", files=files)
    assert [row[5] for row in done.rows] == ["verdict", "conforms", "unfinished", "deviant"]
    assert cli("classify", "g.spr", "a.xml") == done
    assert cli("classify", "g.spr", "--events", stdin=log.encode()) == done
    refused = cli("classify", "g.spr", stdin=log.encode())
    assert (refused.code, "--events" in refused.err) == (2, True)


def test_logs_are_split_into_valid_logs(cli):
    head = '<classifier name="c" keys="concept:name"/>'
    files = {
        "g.spr": RULES,
        "a.xes": xes("open pay close", "é", head=head),
        "b.xes": xes("", head=head),
        "c.xes": xes("pay"),
        "d.xes": xes(),
    }
    line = "classify g.spr d.xes a.xes b.xes --classifier c --split out"
    assert cli(*line.split(), files=files).code == 0
    roots = {path.stem: ElementTree.parse(path).getroot() for path in Path("out").iterdir()}
    assert [child.tag for child in roots["_rejected"]] == ["classifier", "trace", "trace"]
    assert [len(roots[name]) for name in ("g", "_tie")] == [2, 1]
    assert "same header" in cli("classify", "g.spr", "a.xes", "c.xes", "--split", "more").err
    assert cli("classify", "g.spr", "d.xes", "--split", "none").code == 0
    assert ElementTree.parse("none/g.xes").getroot().tag == "log"


def test_fitness_and_moves_come_last(cli):
    files = {"g.spr": "costs { substitute: inf }; " + RULES, "a.xes": xes("open close wait")}
    header, row = cli("classify", "g.spr", "a.xes", files=files).rows
    assert (header[-2:], row[-1]) == (["expected", "fitness"], "0.666666666667")
    done = cli("classify", "g.spr", "a.xes", "--explain", "--format", "table")
    assert done.out.splitlines()[0].split()[-4:] == ["corrected", "edits", "fitness", "moves"]
    assert done.out.endswith('"open" missing("pay") "close" extra("wait")\n')
    row = json.loads(cli("classify", "g.spr", "a.xes", "--explain", "--format", "jsonl").out)
    assert [move["kind"] for move in row["moves"]] == ["match", "missing", "match", "extra"]


def test_a_summary_is_of_all_the_inputs(cli):
    files = {
        "g.spr": RULES,
        "a.xes": xes("open pay close", "open pay", "open pay"),
        "b.xes": xes("open wait close"),
        "none.xes": xes(),
    }
    assert cli("classify", *files, "--summary", files=files).rows == [
        ["measure", "activity", "value"],
        ["cases", "", "4"],
        ["conforming", "", "1"],
        ["share conforming", "", "0.25"],
        ["mean fitness", "", f"{(1 + 4 / 5 + 4 / 5 + 5 / 6) / 4:.12g}"],
        ["total cost", "", "3"],
        ["missing", "close", "2"],
        ["missing", "pay", "1"],
        ["extra", "wait", "1"],
    ]
    assert ["mean fitness", "", ""] in cli("classify", "g.spr", "none.xes", "--summary").rows
    assert "is for event logs" in cli("classify", "g.spr", "-s", "a", "--summary").err
    assert "--explain adds" in cli("classify", "g.spr", "a.xes", "--summary", "--explain").err


def test_a_net_stands_for_a_grammar(cli):
    files = {"net.pnml": NET, "a.xes": xes("open pack pay", "open wait pay")}
    done = cli("classify", "net.pnml", "a.xes", files=files)
    assert [(row[5], row[7]) for row in done.rows[1:]] == [("conforms", "0"), ("deviant", "2")]
    assert cli("convert", "net.pnml", "-o", "net.spr").code == 0
    assert cli("classify", "net.spr", "a.xes") == done
    assert "holds a " in cli("classify", "net.spr", "a.xes", "-o", "net.pnml").err


def test_what_is_learnt_from_one_log_allows_only_the_steps_in_it(cli):
    seen = ["a b c", "a b b d", ""]
    traces = [" ".join(each) for n in range(5) for each in product("abcdx", repeat=n)]
    files = {"Orders.xes.gz": gzip.compress(xes(*seen).encode()), "all.xes": xes(*traces)}
    assert cli("learn", "Orders.xes.gz", "-o", "m.spr", files=files).code == 0

    def steps(trace):
        return set(pairwise(["start", *trace.split(), "end"]))

    allowed = set().union(*map(steps, seen))
    rows = cli("classify", "m.spr", "all.xes").rows[1:]
    assert [row[5] == "conforms" for row in rows] == [steps(each) <= allowed for each in traces]
    assert {row[6] for row in rows} == {"Orders"}


def labelled_table():
    rows = (
        f"{n},open,1,,s{n // 2}\n{n},{'pay' if n % 2 else 'quit'},2,{'won' if n % 2 else 'lost'},\n"
        for n in range(12)
    )
    return "case,activity,time,outcome,shop\n" + "".join(rows)


def test_labelled_logs_are_learnt_from_and_evaluated_on(cli):
    label = '<trace><string key="outcome" value="won"/>'
    files = {
        "a.csv": labelled_table(),
        "b.xes": xes("open pay", "open quit").replace("<trace>", label),
        "won.xes": xes("open pay"),
        "lost.xes": xes("open quit"),
    }
    table = ["a.csv", "--events", "--label", "outcome", "--group", "shop"]
    for inputs in table, ["won.xes", "lost.xes", "--method", "rpni"]:
        assert cli("learn", *inputs, "-o", "m.spr", files=files).code == 0
        assert [row[1] for row in cli("classify", "m.spr", "b.xes").rows[1:]] == ["won", "lost"]
    done = cli("evaluate", "m.spr", "b.xes", "--label", "outcome")
    assert (done.code, "0.5" in done.out) == (0, True)
    assert cli("evaluate", *table[:4], "--method", "k-testable", "--folds", "2").code == 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("learn a.csv --events --label activity", "a.csv:3: this case has both 'open' and 'quit'"),
        ("learn blank.csv --events --label outcome", "blank.csv:2: the label is empty"),
        ("learn a.xes --label outcome", "has no 'outcome'"),
        ("learn a.xes --column x", "--column does not apply"),
        ("learn a.xes --encode sax", "--encode does not apply"),
        ("learn none.xes", "no labelled cases"),
        ("learn a.xes --grammar chars.spr", "symbols words"),
        ("evaluate chars.spr a.xes", "symbols words"),
    ],
)
def test_faults_in_learning(cli, line, message):
    files = {
        "a.csv": labelled_table(),
        "blank.csv": labelled_table().replace("lost", ""),
        "a.xes": xes("open"),
        "none.xes": xes(),
        "chars.spr": 'S -> "a"',
    }
    done = cli(*line.split(), files=files)
    assert (done.code, message in done.err) == (2, True), done.err


def test_a_report_has_the_summary_and_marks_the_process(cli):
    rules = """symbols words; costs { substitute: inf }
    S -> "open" ("<b>pay" || "pack") ["close" "drop"]"""
    log = xes("open pack &lt;b>pay close", "open pack close", "open pack close", "open pack wait")
    files = {"g.spr": rules, "a.xes": log}
    done = cli("classify", "g.spr", "a.xes", "--report", "r.html", files=files)
    assert done == cli("classify", "g.spr", "a.xes")
    page = Path("r.html").read_text("utf-8")
    assert "<title>a.xes against g.spr</title>" in page
    assert "<b>25.0%</b>of the cases conform" in page
    assert "<b>pay" not in page
    picture = ElementTree.fromstring(page[page.index("<svg") : page.index("</svg>") + 6])
    boxes = {tuple(x.text for x in each.findall("{*}text")) for each in picture.iterfind(".//{*}g")}
    assert {("<b>pay", "3 missing"), ("close", "1 missing"), ("drop",)} <= boxes
    assert '<th scope="row">wait</th><td></td>' in page
    assert '<td>2</td><td>1</td><td class="moves">' in page


def test_a_report_outlives_a_picture_that_is_too_large_and_replaces_only_pages(cli):
    files = {"g.spr": RULES, "a.xes": xes("open"), "a.txt": "open"}
    options = "--summary", "--report", "r.html", "--limit", "drawn_boxes=2"
    assert cli("classify", "g.spr", "a.xes", *options, files=files).code == 0
    assert "It is not drawn" in Path("r.html").read_text("utf-8")
    assert "overwrite the input" in cli("classify", "g.spr", "a.xes", "--report", "a.xes").err
    assert "is for event logs" in cli("classify", "g.spr", "a.txt", "--report", "r.html").err


def test_a_discovered_process_goes_to_other_tools_and_back(cli):
    files = {"a.xes": xes("open pay pack close", "open pack pay close", "open close")}
    assert cli("learn", "a.xes", "--method", "process", "-o", "p.spr", files=files).code == 0
    assert 'Process -> "open" ("pack" || "pay")? "close"' in Path("p.spr").read_text("utf-8")
    for name in "p.ptml", "p.pnml", "p.pnml":
        assert cli("convert", "p.spr", "-o", name) == (0, "", "")
        assert cli("compare", "p.spr", name).code == 0


@pytest.mark.parametrize(
    ("model", "total"),
    [
        *((f"receipt.{suffix}", "2433") for suffix in ("ptml", "pnml")),
        *((f"a22.{suffix}", "650") for suffix in ("ptml", "pnml")),
        ("sepsis.ptml", "3214"),
        ("permits.ptml", "9830"),
    ],
)
def test_public_totals(cli, shared, model, total):
    path = shared / "data" / "processes" / model
    rows = cli("classify", path, path.with_suffix(".xes.gz"), "--summary").rows
    assert ["total cost", "", total] in rows
    assert sum(int(row[2]) for row in rows if row[0] in ("missing", "extra")) == int(total)
