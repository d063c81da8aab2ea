import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_iris
from typer.testing import CliRunner

from structpr import features as ft
from structpr.cli.features import app
from structpr.cli.features_setup import METHODS
from structpr.core.errors import InputError, LimitError, StructprWarning

IRIS = load_iris()
X, Y = IRIS.data, IRIS.target_names[IRIS.target]

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def write(name, values, labels=None, header="a,b,c,d,class"):
    rows = values if labels is None else np.column_stack([values, labels])
    lines = [",".join(map(str, row)).replace("nan", "") for row in rows]
    Path(name).write_text("\n".join([header, *lines] if header else lines))


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("iris.csv", X, Y)
    write("two.csv", X[50:], Y[50:])


def run(command, code=0, **options):
    result = CliRunner().invoke(app, command, catch_exceptions=False, **options)
    assert result.exit_code == code, result.output
    return result.stdout


def rows(command, **options):
    return [json.loads(line) for line in run(f"{command} --format jsonl", **options).splitlines()]


def column(table, name):
    return [row[name] for row in table]


@pytest.mark.parametrize("method", METHODS)
def test_each_method_matches_its_estimator(method):
    run(f"fit two.csv -o model.json --method {method}")
    name, settings = METHODS[method]
    wanted = getattr(ft, name)(**settings).fit(X[50:], Y[50:]).classify(X[50:])
    found = rows("predict model.json two.csv")
    assert list(found[0])[:4] == ["id", "class", "status", "score"]
    assert column(found, "class") == wanted.labels.tolist()
    assert_allclose(column(found, "score"), wanted.scores, atol=1e-9)
    assert ("features_used" in found[0]) == (method in ("wald", "reed", "tree"))
    accuracy = rows("evaluate model.json two.csv")[0]["accuracy"]
    assert accuracy == pytest.approx((wanted.labels == Y[50:]).mean())


def test_options_reach_the_estimator():
    run(
        "fit iris.csv -o model.json --method knn -k 7 --metric minkowski --set metric_params.p=3 "
        "--loss 'virginica -> versicolor=4' --min-posterior 0.6 --max-distance 2 --set ties=riskier"
    )
    assert ft.loads(Path("model.json").read_text())[-1].get_params() == ft.KNearestClassifier(
        7, metric="minkowski", metric_params={"p": 3}, loss={("virginica", "versicolor"): 4},
        min_posterior=0.6, max_distance=2, ties="riskier",
    ).get_params()  # fmt: skip
    run("predict model.json - --fail-on-reject", 1, input="a,b,c,d\n50,50,50,50\n")
    run("fit iris.csv -o model.json --prior setosa=0.5")
    assert ft.loads(Path("model.json").read_text())[-1].priors_.tolist() == [0.5, 0.25, 0.25]


@pytest.mark.parametrize(
    "steps", ["", "--standardize --impute", "--standardize --select 4 --pca 4"]
)
def test_boundaries_are_in_the_units_of_the_table(steps):
    assert rows(f"fit iris.csv -o model.json --method fisher {steps}")[0] == {
        "class": "setosa",
        "against": "versicolor",
        "boundary": "-13.4559 + 7.84596 a + 16.5154 b - 21.6421 c - 23.8326 d = 0",
    }
    mapped = rows(f"fit iris.csv -o model.json --method fisher --set phi=2 {steps}")[0]["boundary"]
    assert ("pca0 pca1" if "pca" in steps else "z(a) z(b)" if steps else "a b") in mapped


def test_columns_are_matched_by_name():
    run("fit iris.csv -o model.json")
    write("moved.csv", np.column_stack([X[:, ::-1], ["x"] * 150]), range(150), "D,c,b,a,note,id")
    found = rows("predict model.json moved.csv")
    assert column(found, "score") == column(rows("predict model.json iris.csv"), "score")
    assert found[0]["id"] == "0"


def test_a_table_without_a_header():
    write("bare.csv", X, Y, header="")
    write("new.csv", X[[0, 149]], header="")
    run("fit bare.csv --label 5 -o model.json")
    assert column(rows("predict model.json new.csv"), "class") == ["setosa", "virginica"]


def test_preprocessing_is_fitted_to_training_rows_only():
    write("train.csv", [[0], [2], [np.nan], [10], [28]], list("aaabb"), "x,class")
    write("new.csv", [[np.nan, 1], [1000, 2]], header="x,id")
    run("fit train.csv -o model.json --method nearest --standardize --impute-with median")
    scores = column(rows("predict model.json new.csv"), "score")
    assert_allclose(scores, [0, 972 / np.std([0, 2, 6, 10, 28])])


def test_a_held_out_row_has_no_part_in_its_own_scale():
    options = "--method nearest --standardize --folds 2 --group site"
    write("far.csv", [[0, 1], [10, 1], [2, 2], [12, 2], [1000, 2]], list("ababa"), "x,site,class")
    (error,) = rows(f"evaluate far.csv {options}")[0]["worst"]
    assert error["explanation"] == "distance 198 for b, 200 for a"  # in units of std([0, 10])


def test_the_rows_of_a_group_are_held_out_together():
    rng = np.random.default_rng(0)
    patients = np.repeat(np.arange(60), 4)
    values = rng.normal(size=(60, 2))[patients] + rng.normal(0, 1e-3, (240, 2))
    table = np.column_stack([values, [f"p{each}" for each in patients]])
    write("visits.csv", table, patients % 2, "x,y,patient,class")
    write("turned.csv", table[::-1], patients[::-1] % 2, "x,y,patient,class")
    assert rows("evaluate visits.csv --method nearest --columns x,y")[0]["accuracy"] > 0.95
    grouped = rows("evaluate visits.csv --method nearest --group patient")[0]
    assert grouped["accuracy"] < 0.7
    turned = rows("evaluate turned.csv --method nearest --group patient")[0]
    assert (turned["confusion"], turned["folds"]) == (grouped["confusion"], grouped["folds"])


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("iris.csv --group site", "no column 'site'; give its name or number with --group"),
        ("gap.csv --group site", "gap.csv:3: the group is empty"),
        ("two.csv --group class", "a group is held out whole"),
        ("model.json two.csv --group a", "--group is for cross-validation"),
    ],
)
def test_bad_groups_are_named(command, message):
    Path("gap.csv").write_text("x,site,class\n1,p,a\n2,,b\n")
    with pytest.raises(InputError, match=message):
        run(f"evaluate {command}")


def test_the_mean_loss_of_a_model_that_has_losses():
    loss = "--loss virginica->versicolor=7"
    run(f"fit two.csv -o model.json {loss}")
    for command in ("model.json two.csv", f"two.csv {loss}", f"two.csv {loss} --method lda"):
        found = rows(f"evaluate {command}")[0]
        (_, cheap), (dear, _) = found["confusion"]
        assert found["mean_loss"] == pytest.approx((cheap + 7 * dear) / 100) != 0
    assert "mean_loss" not in rows("evaluate two.csv")[0]


def test_cross_validation_ignores_the_order_of_rows_and_writes_a_report():
    write("turned.csv", X[::-1], Y[::-1])
    first = rows("evaluate iris.csv --method centroid --report page.html")[0]
    second = rows("evaluate turned.csv --method centroid")[0]
    assert (first["confusion"], first["folds"]) == (second["confusion"], second["folds"])
    assert 0.9 < first["accuracy"] < 0.95
    assert first["worst"][0]["explanation"].startswith("distance ")
    assert "centroid on iris.csv" in Path("page.html").read_text()


def test_a_class_that_the_model_lacks_counts_as_wrong():
    run("fit two.csv -o model.json")
    with pytest.warns(StructprWarning, match="no class 'setosa'"):
        found = rows("evaluate model.json iris.csv")[0]
    assert found["correct"] == 97
    assert found["worst"][0]["explanation"].endswith("setosa was not in training")


def test_a_singular_class_names_its_header():
    write("flat.csv", np.where((Y == "setosa")[:, None] & [False, False, True, False], 1, X), Y)
    with pytest.warns(StructprWarning, match="'setosa' is singular: column 'c' has no"):
        run("fit flat.csv -o model.json --standardize")


def test_select_pca_and_ica():
    chosen = rows("select iris.csv -n 2 --search branch-and-bound --save kept.json")
    assert column(chosen, "feature") == ["a", "c"]
    assert chosen[1]["criterion"] == pytest.approx(ft.separability(X[:, [0, 2]], Y))
    assert rows("predict kept.json iris.csv")[0] == {"id": 1, "class": "setosa", "a": 5.1, "c": 1.4}
    found = column(rows("pca iris.csv -n 0.95 --standardize -o new.csv"), "eigenvalue")
    assert_allclose(found, np.linalg.eigvalsh(np.corrcoef(X.T))[:1:-1])
    assert rows("evaluate new.csv --method lda")[0]["accuracy"] > 0.9
    mixing = rows("ica iris.csv -n 2 --contrast odd-even -o sources.jsonl")
    assert_allclose(column(mixing, "c"), ft.ICA(2, contrast="odd_even").fit(X).mixing_[2])
    assert Path("sources.jsonl").read_text().startswith('{"id": 1, "class": "setosa", "source1"')


def test_plots():
    pytest.importorskip("matplotlib")
    run("fit iris.csv -o model.json --method reed --select 2 --plot regions.png")
    run("predict model.json iris.csv --plot path.pdf")
    run("ica iris.csv -n 2 --plot sources.png")
    for name in ("one.svg", "two.svg"):
        run(f"pca iris.csv --plot {name}")
    assert (
        Path("regions.png").read_bytes()[:4] == Path("sources.png").read_bytes()[:4] == b"\x89PNG"
    )
    assert Path("path.pdf").read_bytes().startswith(b"%PDF")
    assert Path("one.svg").read_text() == Path("two.svg").read_text()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit holes.csv -o model.json", r"holes.csv:3: .* column 'b' is missing; .* --impute"),
        ("predict model.json holes.csv", "column 'b' is missing"),
        ("fit unnamed.csv -o model.json", "unnamed.csv:3: the label is empty"),
        ("fit plain.csv -o model.json", "name it with --label"),
        ("fit iris.csv -o iris.csv", "would overwrite the input"),
        ("fit iris.csv -o model.json --plot model.json", "two outputs"),
        ("fit iris.csv -o model.json --plot picture.gif", "must end in .png"),
        ("fit iris.csv -o model.json --method fischer", "did you mean 'fisher'"),
        ("fit iris.csv -o model.json --metric cosine", "no setting 'metric'"),
        ("fit iris.csv -o model.json --loss setosa=3", "TRUTH->DECIDED=COST"),
        ("fit iris.csv -o model.json --loss 'setosa->rose=3'", "names the class 'rose'"),
        ("fit iris.csv -o model.json --method wald", "use Reed's"),
        ("fit iris.csv -o model.json --method knn --set metric_params=3", "metric_params"),
        ("fit iris.csv -o model.json --method knn --set n_jobs=many", "n_jobs"),
        ("predict iris.csv iris.csv", "iris.csv: this is not a saved model"),
        ("predict model.json plain.csv", "no column 'c'"),
        ("predict model.json iris.csv --plot path.png", "not one"),
        ("evaluate model.json iris.csv --standardize", "--standardize is for cross-validation"),
        ("evaluate model.json", "is a saved model"),
        ("evaluate iris.csv --folds 51", "lower --folds"),
        ("pca iris.csv -n 5", "rank of the data is 4"),
        ("pca iris.csv -n 0", "n_components must be"),
        ("select iris.csv --search branch-and-bound --criterion trace-ratio", "monotone"),
    ],
)
def test_bad_input_is_named_and_loses_nothing(command, message):
    Path("holes.csv").write_text("a,b,c,d,class\n1,2,3,4,x\n1,,3,4,y\n")
    Path("unnamed.csv").write_text("a,class\n1,x\n2,\n3,y\n")
    Path("plain.csv").write_text("a,b\n1,2\n3,4\n")
    run("fit iris.csv -o model.json")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(InputError, match=message):
        run(command)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_search_past_its_limit():
    with pytest.raises(LimitError, match="--max-subsets"):
        run("select iris.csv --search exhaustive --max-subsets 2")


def test_help_imports_nothing_heavy():
    code = "import sys, structpr.cli.features; assert not {'numpy', 'sklearn'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)
