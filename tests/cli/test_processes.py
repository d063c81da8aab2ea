"""The commands on event logs."""

import gzip
import json
from pathlib import Path
from xml.etree import ElementTree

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


def test_a_net_stands_for_a_grammar_but_is_never_written(cli):
    files = {"net.pnml": NET, "a.xes": xes("open pack pay", "open wait pay")}
    done = cli("classify", "net.pnml", "a.xes", files=files)
    assert [(row[5], row[7]) for row in done.rows[1:]] == [("conforms", "0"), ("deviant", "2")]
    assert cli("convert", "net.pnml", "-o", "net.spr").code == 0
    assert cli("classify", "net.spr", "a.xes") == done
    assert "must end in" in cli("convert", "net.spr", "-o", "new.pnml").err
    assert "not written" in cli("learn", "a.xes", "-o", "new.pnml").err
    assert "holds a Petri net" in cli("classify", "net.spr", "a.xes", "-o", "net.pnml").err
