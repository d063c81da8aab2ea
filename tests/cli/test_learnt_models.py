"""`learn --encode auto`, `learn --normal`, and what the commands say of their models."""

import json
import re
from pathlib import Path

import numpy as np
import pytest


def waves(count, seed):
    rng = np.random.default_rng(seed)
    lines = ["@problemName waves", "@classLabel true slow fast", "@data"]
    for turn in range(count):
        times = np.arange(rng.integers(30, 50)) + rng.random() * 9
        channels = rng.normal(size=len(times)), np.sin(times * (1.2 if turn % 2 else 0.3))
        cells = [",".join(f"{value:.2f}" for value in channel) for channel in channels]
        lines.append(":".join([*cells, "fast" if turn % 2 else "slow"]))
    return "\n".join(lines) + "\n"


FILES = {"train.ts": waves(16, 0), "test.ts": waves(6, 1)}
SMALL = "--encode", "auto", "--set", "lines=50"
LOG = "case,activity\n" + "".join(
    f"{case},{activity}\n"
    for case in range(120)
    for activity in ["open", *["pay in"] * (1 + case % 2), "close"]
)


def test_signals_from_learning_to_the_picture(cli):
    learnt = cli("learn", "train.ts", *SMALL, "-o", "m.spr", files=FILES)
    lines = Path("m.spr").read_text("utf-8").splitlines()
    assert 40 < len(lines) <= 50
    assert [f"# {line}" for line in learnt.err.splitlines()[:3]] == lines[1:4]
    assert lines[2].startswith("#   fast: ")
    assert "samples of channel 2" in lines[2]
    assert cli("fmt", "--check", "m.spr").code == cli("check", "m.spr").code == 0
    rows = cli("classify", "m.spr", "test.ts", "--label", "class", "--explain").rows
    assert rows[0][-2:] == ["label", "evidence"]
    assert [row[1] for row in rows[1:]] == [row[5] for row in rows[1:]] == ["slow", "fast"] * 3
    said = cli("explain", "m.spr", "test.ts", "--row", "2", "-o", "why.dot").out
    assert "evidence:  for fast against slow\n" in said
    assert "for fast" in Path("why.dot").read_text("utf-8")
    for arguments, message in [
        (["test.ts"], "as in --row 1"),
        (["test.ts", "--row", "7"], "its ids run from '1' to '6'"),
        (["test.ts", "--row", "1", "--parses", "2"], "--parses does not apply"),
        (["word", "--label", "1"], "goes with --row"),
    ]:
        refused = cli("explain", "m.spr", *arguments)
        assert (refused.code, refused.out) == (2, "")
        assert message in refused.err


def test_auto_needs_no_other_option_and_a_seed_draws_other_views(cli):
    first = cli("learn", "train.ts", "--encode", "auto", files=FILES).out
    assert first == cli("learn", "train.ts", "--encode", "auto").out
    few = "learn", "train.ts", *SMALL, "--encoder-set", "views=3"
    assert (
        "is for the folds"
        in cli(
            "learn",
            "a.csv",
            "--encode",
            "sax",
            "--method",
            "ecgi",
            "--seed",
            "1",
            files={"a.csv": "x,1,2"},
        ).err
    )
    assert (
        cli(*few).out.partition("encode")[2] != cli(*few, "--seed", "1").out.partition("encode")[2]
    )
    tested = cli("evaluate", "train.ts", "--encode", "auto", "--folds", "2", "--format", "jsonl")
    assert json.loads(tested.out)["accuracy"] == 1


def test_the_errors_of_weights_have_reasons(cli):
    files = {
        "m.spr": 'class x = weights { "a": 1 }; class y = weights {}',
        "t.csv": "string,label\na,y",
    }
    assert (
        "ln P 0.6931 as x, 0 as y"
        in cli("evaluate", "m.spr", "t.csv", "--format", "jsonl", files=files).out
    )


@pytest.mark.parametrize("key", ["image", "contour"])
def test_auto_follows_outlines(cli, key):
    shapes = {"image": lambda w, h: [[1] * w] * h, "contour": lambda w, h: [[0, 0], [w, 0], [w, h]]}
    rows = [{key: shapes[key](*size), "label": label} for n in (5, 6) for label, size in
            [("wide", (n, 2)), ("tall", (2, n))]]  # fmt: skip
    text = "".join(json.dumps(row) + "\n" for row in rows)
    learnt = cli(
        "learn", "a.jsonl", "--encode", "auto", "--method", "k-testable", files={"a.jsonl": text}
    )
    assert "encode chain" in learnt.out
    assert ("contour: true" in learnt.out) == (key == "contour")


def test_a_learnt_automaton_is_explained_with_evidence_too(cli):
    text = "string,label\n" + "".join(f"{n:b},{n % 2}\n" for n in range(40))
    cli("learn", "t.csv", "--method", "edsm", "-o", "m.spr", files={"t.csv": text})
    assert '#   1: "1" $ in 100% of the class and 0% of the rest' in Path("m.spr").read_text()
    said = cli("explain", "m.spr", "1001").out
    assert 'evidence:  for 1 against 0\n        +1  "1" at 3\nparse' in said
    assert cli("explain", "m.spr", "1001", "--evidence").out.endswith('"1" at 3\n')


def test_anomalies_in_an_event_log(cli):
    files = {"a.csv": LOG, "b.csv": "case,activity\nx,open\nx,pay in\nx,close\ny,open\ny,close\n"}
    options = "--normal", "--events", "--false-alarms", "5%"
    learnt = cli("learn", "a.csv", *options, "-o", "m.spr", files=files)
    assert "Normal(false_alarms=0.05)" in learnt.err
    _, good, bad = cli("classify", "m.spr", "b.csv", "--events", "--explain").rows
    assert (good[:3], bad[:3]) == (["x", "normal", "ok"], ["y", "", "rejected"])
    assert float(good[3]) < 1 < float(bad[3])
    assert 'where "pay in" is usual at 1' in bad[-1].replace('""', '"')
    assert (
        "--summary is for a process model"
        in cli("classify", "m.spr", "b.csv", "--events", "--summary").err
    )


def test_anomalies_in_signals(cli):
    rows = "".join(f"0.5,1.5,2.5,{3.5 + n / 100}\n" for n in range(60))
    options = "--normal", "--encode", "sax", "--encoder-set", "segments=4", "--false-alarms", "0.2"
    cli(
        "learn", "a.csv", *options, "-o", "m.spr", files={"a.csv": rows, "b.csv": "3.5,2.5,1.5,0.5"}
    )
    assert cli("classify", "m.spr", "b.csv", "--fail-on-reject").code == 1


def test_both_brief_and_slow_faults_of_a_signal_are_found_by_default(cli):
    random = np.random.default_rng(0)

    def signals(count, period=16, knock=0):
        waves = np.sin(np.arange(400) / period + random.uniform(0, 6, (count, 1)))
        waves[:, 200:208] += knock * np.cos(2.5 * np.arange(8))
        noisy = waves + random.normal(0, 0.1, waves.shape)
        return "".join(",".join(map("{:.2f}".format, row)) + "\n" for row in noisy)

    files = {"a.csv": signals(200), "b.csv": signals(5) + signals(5, 12) + signals(5, knock=1.5)}
    cli("learn", "a.csv", "--normal", "--encode", "auto", "-o", "m.spr", files=files)
    statuses = [row[2] for row in cli("classify", "m.spr", "b.csv").rows[1:]]
    assert statuses == ["ok"] * 5 + ["rejected"] * 10
    found = re.findall(r" at (\d+)", cli("explain", "m.spr", "b.csv", "--row", "15").out)
    assert 190 <= int(found[0]) < 208


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--false-alarms 1%", "is for --normal"),
        ("--normal --false-alarms 5", "such as 1% or 0.01"),
        ("--normal --false-alarms few", "such as 1% or 0.01"),
        ("--normal --false-alarms 1% --set false-alarms=0.1", "say the same"),
        ("--normal --method edsm", "does not go with --normal"),
        ("--normal --label label", "of one class"),
    ],
)
def test_refusals(cli, options, message):
    refused = cli("learn", "t.csv", *options.split(), files={"t.csv": "string,label\na,x\nb,y\n"})
    assert (refused.code, refused.out) == (2, "")
    assert message in refused.err
