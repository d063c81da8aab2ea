import csv
import io
import json
from pathlib import Path

from structpr.cli.evaluation import print_evaluation
from structpr.model.evaluation import evaluate

RESULT = evaluate(list("aabb"), ["a", None, "b", "a"], explain=lambda row: f"one\nof {row}")


def printed(format):
    print_evaluation(RESULT, format, stream := io.StringIO())
    return stream.getvalue()


def test_for_people():
    assert printed("table").splitlines() == [
        "accuracy 0.5000: 2 of 4, 1 rejected",
        "",
        "class  samples  correct  undecided  sensitivity  specificity  precision",
        "a      2        1        1          0.5000       0.5000       0.5000",
        "b      2        1        0          0.5000       1.0000       1.0000",
        "",
        "truth \\ decided  a  b  (none)",
        "a                1  0  1",
        "b                1  1  0",
        "",
        "worst errors  truth  decided  why",
        "2             a      (none)   one",
        "                              of 1",
        "4             b      a        one",
        "                              of 3",
    ]


def test_for_programs():
    assert printed("csv").splitlines() == [
        "class,accuracy,samples,correct,undecided,sensitivity,specificity,precision,as a,as b",
        ",0.5,4,2,1,,,,2,1",
        "a,,2,1,1,0.5,0.5,0.5,1,0",
        "b,,2,1,0,0.5,1,1,1,1",
    ]
    assert printed(None) == printed("csv").replace(",", "\t")
    assert json.loads(printed("jsonl")) == RESULT.to_dict()


def test_the_mean_loss_is_in_every_format(cli):
    files = {
        "g.spr": 'class sick { S -> "a" @ 0.9 | "b" @ 0.1 }\n'
        'class well { S -> "b" @ 0.99 | "a" @ 0.01 }\n'
        "loss { sick -> well: 5 }",
        # One miss, one false alarm, one rejection of each class, and one right answer.
        "t.csv": "string,label\nb,sick\na,well\nz,sick\nz,well\na,sick\n",
    }

    def printed_as(format, *options):
        return cli("evaluate", "g.spr", "t.csv", "--format", format, *options, files=files).out

    assert json.loads(printed_as("jsonl"))["mean_loss"] == (5 + 1 + 5 + 1) / 5
    assert printed_as("table", "--report", "page.html").splitlines()[1] == "mean loss 2.4"
    assert "<b>2.4</b>mean loss" in Path("page.html").read_text("utf-8")
    for format, mark in (("csv", ","), ("tsv", "\t")):
        table = csv.DictReader(io.StringIO(printed_as(format)), delimiter=mark)
        assert [row["mean_loss"] for row in table] == ["2.4", "", ""]
