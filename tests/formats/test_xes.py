import gzip
import random
from xml.etree import ElementTree

import pandas as pd
import polars as pl
import pytest

import structpr
from structpr.core.errors import InputError, StructprWarning
from structpr.formats.events import read_events
from structpr.formats.records import read_records

LOG = """<?xml version="1.0" encoding="UTF-8"?>
<log xes.version="2.0" xmlns="http://www.xes-standard.org/">
<global scope="event"><string key="concept:name" value="?"/>
<string key="cost centre" value=""/></global>
<classifier name="Stage" keys="concept:name lifecycle:transition"/>
<classifier name="Quoted" keys="'cost centre' concept:name"/>
<classifier name="Bare" keys="concept:name cost centre"/>
<string key="concept:name" value="the log"/>
<trace>
<event><string key="concept:name" value="a"/><string key="cost centre" value="x"/>
<string key="lifecycle:transition" value="start"/></event>
<event><string key="concept:name" value="b &amp; é"><string key="concept:name" value="no"/></string>
<list key="l"><values><string key="concept:name" value="no"/></values></list>
<int key="cost centre" value="7"/><string key="lifecycle:transition" value="COMPLETE"/></event>
<string key="concept:name" value="2"/>
</trace>
<trace/>
</log>"""


def trace(*events):
    form = '<event><string key="concept:name" value="{}"/><date key="time:timestamp" value="{}"/>'
    return "<trace>" + "".join(form.format(*each) + "</event>" for each in events) + "</trace>"


def test_a_log_is_known_by_its_name_or_its_start(save, pipe):
    data = LOG.encode()
    for path in save(data, "a.xes"), save(gzip.compress(data), "a.XES.gz"), pipe(data):
        log = read_events(path)
        assert (log.ids, log.strings) == (["2", "2"], [["b & é"], []])
    assert read_events(save(LOG.encode("utf-16"), "b.xes"), encoding="utf-16").strings[0] == [
        "b & é"
    ]
    with pytest.raises(InputError, match=r"XES event log.*--events"):
        list(read_records(save(data, "a.xml")))


@pytest.mark.parametrize(
    ("options", "activities"),
    [
        ({"classifier": "Stage"}, ["a+start", "b & é+COMPLETE"]),
        ({"classifier": "Quoted"}, ["x+a", "7+b & é"]),
        ({"classifier": "Bare"}, ["a+x", "b & é+7"]),
        ({"activity": "cost centre"}, ["x", "7"]),
    ],
)
def test_what_names_the_activities(save, options, activities):
    assert read_events(save(LOG, "a.xes"), lifecycle="all", **options).strings[0] == activities


def test_events_keep_their_order_unless_a_time_is_named(save):
    events = ("a", "2024-01-01T10:00:00Z"), ("b", "2024-01-01T10:30:00+01:00")
    path = save(f"<log>{trace(*events)}</log>", "a.xes")
    with pytest.warns(StructprWarning, match="in 1 of the traces"):
        assert read_events(path).strings == [["a", "b"]]
    assert read_events(path, time="time:timestamp").strings == [["b", "a"]]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (LOG[:-20], {}, "a.xes: it is not XML"),
        ("", {}, "it is not XML"),
        ("<!DOCTYPE log []><log/>", {}, "DOCTYPE"),
        ("<pnml/>", {}, "begins with <log>"),
        ("<log>\n<event/></log>", {}, "line 2 has an event outside any trace"),
        ("<log><trace><trace/></trace></log>", {}, "a trace inside"),
        (LOG, {"activity": "who"}, "line 10 has no 'who'.*'cost centre'"),
        (LOG, {"classifier": "x"}, "no classifier 'x'; the log declares 'Stage', 'Quoted'"),
        (LOG, {"classifier": "Stage", "activity": "a"}, "give one"),
        (LOG, {"case": "concept:name"}, "trace on line 17 has no"),
        (LOG, {"time": "when"}, "has no 'when'"),
        (LOG, {"time_format": "number"}, "--time"),
        (LOG, {"lifecycle": "strat"}, "no event has the transition"),
    ],
)
def test_faults(save, text, options, message):
    with pytest.raises(InputError, match=message):
        read_events(save(text, "a.xes"), **options)


# Each element and attribute of the schema of IEEE 1849-2016, in the order that it demands.
_ALL_TYPES = """<string key="s" value=""/><date key="d" value="2024-01-31T24:00:00-05:00"/>
<int key="i" value="-9223372036854775808"/><float key="f" value="-INF"/>
<boolean key="b" value="1"/><id key="u" value="x"><string key="concept:name" value="no"/></id>
<list key="l"><int key="n" value="1"/><values key="v"><id key="concept:name" value="no"/></values>
</list>"""
STANDARD = f"""<log xes.version="1849.2016" xes.features="nested-attributes">
<extension name="Concept" prefix="concept" uri="http://www.xes-standard.org/concept.xesext"/>
<global scope="trace"><string key="concept:name" value="no"/></global><global>{_ALL_TYPES}</global>
<classifier name="Cases" scope="trace" keys="concept:name"/>
<classifier name="Typed" keys="i f  b u"/>{_ALL_TYPES}
<trace>{_ALL_TYPES}<string key="concept:name" value="one"/>
<event><string key="concept:name" value="a"/>{_ALL_TYPES}
<date key="time:timestamp" value="2024-01-31T24:00:00Z"/></event>
<event>{_ALL_TYPES}<string key="concept:name" value="b"/>
<date key="time:timestamp" value="2024-02-01T00:59:59.999999999+01:00"/></event>
</trace></log>"""


@pytest.mark.filterwarnings("ignore:.*not in order of time")
def test_all_that_the_standard_allows_in_a_trace(save):
    path = save(STANDARD, "a.xes")
    log = read_events(path)
    assert (log.ids, log.strings) == (["one"], [["a", "b"]])
    assert read_events(path, classifier="Typed").strings[0][0] == "-9223372036854775808+-INF+1+x"
    assert read_events(path, time="time:timestamp").strings == [["b", "a"]]
    with pytest.raises(InputError, match="no classifier 'Cases'"):
        read_events(path, classifier="Cases")


def test_a_table_has_no_classifiers(save):
    with pytest.raises(InputError, match="--classifier is for XES"):
        read_events(save("case,activity\nc,a\n"), classifier="x")


def whole_document(data):
    return [
        [
            each.get("value")
            for event in found.findall("{*}event")
            for each in event
            if each.get("key") == "concept:name"
        ]
        for found in ElementTree.fromstring(data).findall("{*}trace")
    ]


def test_a_log_of_many_blocks_is_read_as_a_whole_document_is(save):
    rng = random.Random(0)
    traces = (trace(*[(rng.choice("aßc"), "")] * rng.randrange(4)) for _ in range(3000))
    text = "<log>" + "".join(traces).replace("><", ">\r\n\n\n<") + "</log>"
    assert read_events(save(text, "a.xes")).strings == whole_document(text)


@pytest.mark.filterwarnings("ignore:.*not in order of time")
@pytest.mark.parametrize("name", ["receipt", "repairs"])
def test_public_logs(shared, name):
    path = shared / "data" / "processes" / f"{name}.xes.gz"
    expected = whole_document(gzip.decompress(path.read_bytes()))
    assert read_events(path, lifecycle="all").strings == expected


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("zone", [None, "Europe/Paris"])
def test_a_dataframe_goes_to_conformance_as_it_is(kind, zone):
    moments = pd.to_datetime([1_700_000_000 * 10**9 + each for each in (2, 0, 1)]).tz_localize(zone)
    columns = {"case:concept:name": [7, 3, 7], "concept:name": ["pay", "pay", "open"]}
    frame = pd.DataFrame(columns | {"time:timestamp": moments})
    frame = frame if kind is pd.DataFrame else pl.from_pandas(frame)
    model = structpr.loads('symbols words; S -> "open" "pay"')
    assert [case.verdict for case in model.conformance(frame)] == ["conforms", "deviant"]
    assert read_events(frame).ids == ["7", "3"]
    with pytest.raises(InputError, match="<dataframe>:1: the activity is empty"):
        model.conformance(kind({"case": [1, 1], "activity": ["a", None]}))
    with pytest.raises(InputError, match=r"no column 'case'.*'who'"):
        model.conformance(kind({"who": [1], "activity": ["a"]}))
