"""The commands on event logs."""

import gzip
from pathlib import Path
from xml.etree import ElementTree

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
