"""A real Dask cluster on loopback, whose workers start with an empty kernel cache."""

import gzip
import os
import random
import signal

import dask.bag as db
import dask.dataframe as dd
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import structpr
from structpr.cli import running
from structpr.formats import sequences
from structpr.formats.rows import RowWriter
from tests.cli.inputs import INPUTS, split_files

GRAMMAR = "alphabet dna; max-distance 2; class x = /(ACG)+T*/; class y = /GATTACA+/"
READS = [
    "".join(random.Random(n).choices(["ACG", "T", "GATTACA", "N"], k=n % 4 + 1))
    for n in range(3000)
]
FILES = {
    "g.spr": GRAMMAR,
    "a.txt": "\r\n".join([*READS, "ACG" * 50]),
    "b.fa": "".join(f">r{n}\n{read[:4]}\n{read[4:]}\n" for n, read in enumerate(READS)),
    "c.fq": "".join(f"@r{n}\n{read}\n+\n{'@' * len(read)}\n" for n, read in enumerate(READS)),
    "d.csv.gz": gzip.compress(("string\n" + "\n".join(READS)).encode()),
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    environment = {"NUMBA_CACHE_DIR": str(tmp_path_factory.mktemp("kernels"))}
    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, env=environment, **settings) as cluster,
        Client(cluster, set_as_default=False) as connected,
    ):
        yield connected


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(running, "MOST_PART_BYTES", 7000)


@pytest.mark.parametrize(
    "command",
    [
        ["classify"],
        ["classify", "--format", "table"],
        ["search", "--max-distance", "0", "--format", "jsonl"],
    ],
    ids=" ".join,
)
def test_the_bytes_are_those_of_a_local_run(cli, client, command):
    local = cli(*command, *FILES, "-s", "ACGT", files=FILES)
    assert local.out.count("\n") > 6000
    assert (
        cli(*command, *FILES, "-s", "ACGT", "--scheduler", client.scheduler.address)[:2]
        == local[:2]
    )


@pytest.mark.parametrize("name", INPUTS)
def test_every_kind_of_input_gives_the_rows_and_the_split_of_a_local_run(cli, client, name):
    case = INPUTS[name]
    command = ["classify", "g.spr", name, *case.options, "--explain", "--split"]
    files = {"g.spr": case.grammar, name: case.text(range(1500 if name.endswith("txt") else 30))}
    local = cli(*command, "local", files=files)
    assert local.code == 0, local.err
    assert cli(*command, "remote", "--scheduler", client.scheduler.address) == local
    assert split_files("remote") == split_files("local")


TABLE = "id,string,note\n" + "".join(f'r{n},{x},"two\nlines"\n' for n, x in enumerate(READS))
UNCUT = {
    "t.csv": TABLE,
    "t.csv.gz": gzip.compress(TABLE.encode(), 0),
    "t.jsonl": "".join(f'{{"id": "r{n}", "string": "{x}"}}\n' for n, x in enumerate(READS)),
    "c.fq.gz": gzip.compress(FILES["c.fq"].encode(), 0),
}


@pytest.mark.parametrize("name", UNCUT)
def test_a_table_or_a_compressed_file_is_shared_among_the_workers(cli, client, monkeypatch, name):
    command = ["classify", "g.spr", name, *(["--keep-columns"] if "csv" in name else [])]
    local = cli(*command, "--split", "local", files={"g.spr": GRAMMAR, name: UNCUT[name]})
    assert local.out.count("\nr") == len(READS)
    tasks, submit = [], Client.submit
    monkeypatch.setattr(Client, "submit", lambda *x, **y: tasks.append(1) or submit(*x, **y))
    assert cli(*command, "--split", "remote", "--scheduler", client.scheduler.address) == local
    assert split_files("remote") == split_files("local")
    assert len(tasks) > 10


def test_a_fault_in_a_table_is_named_by_its_line(cli, client):
    files = {"g.spr": GRAMMAR, "t.csv": TABLE + "r,ACG\n"}
    done = cli("classify", *files, "--scheduler", client.scheduler.address, files=files)
    assert (done.code, "t.csv:6002: the table has 3 columns" in done.err) == (2, True)


def test_a_spooled_record_of_a_compressed_file_keeps_its_place(cli, client, monkeypatch):
    monkeypatch.setattr(sequences, "LONGEST_IN_MEMORY", 100)
    text = f">a\nGATTACA\n>b\n{'C' * 200}GATTACA\n>c\nGATTACA\n>d\nGATTACA{'C' * 200}\n"
    files = {"g.spr": GRAMMAR, "long.fa.gz": gzip.compress(text.encode())}
    local = cli("search", *files, "--max-distance", "0", files=files)
    assert [row[0] for row in local.rows[1:]] == list("abcd")
    remote = cli("search", *files, "--max-distance", "0", "--scheduler", client.scheduler.address)
    assert remote == local


def test_fields_and_mates_are_those_of_a_local_run(cli, client):
    files = FILES | {"g.spr": 'alphabet dna; max-distance 1; S -> head:("ACG" | "TT") tail:.*'}
    options = "--details --mate c.fq --tag head --trim-to tail --split-by head --split"
    command = ["classify", "g.spr", "c.fq", *options.split()]
    local = cli(*command, "local", files=files)
    assert cli(*command, "remote", "--scheduler", client.scheduler.address) == local
    assert split_files("remote") == split_files("local")
    assert split_files("local")["ACG.2"].count("_ACG") > 500
    model = structpr.load("g.spr")
    column = pd.Series([*READS[:200], None], range(7, 208), object)
    lazily = model.extract(dd.from_pandas(column, npartitions=3), details=True)
    assert lazily.compute(scheduler=client).equals(model.extract(column).to_pandas(details=True))
    bag = model.extract(db.from_sequence(["ACGT"]))
    assert bag.compute(scheduler=client) == model.extract(["ACGT"]).to_dicts()


def test_a_bad_structure_is_named_by_its_line_in_the_file(cli, client):
    files = {"g.spr": INPUTS["trees.txt"].grammar, "bad.txt": "{a}\r\n" * 3000 + "{a\n"}
    done = cli("classify", *files, "--scheduler", client.scheduler.address, files=files)
    assert (done.code, done.err) == (2, cli("classify", *files).err)
    assert "error: bad.txt:3001: " in done.err


def test_faults_are_those_of_a_local_run(cli, client):
    files = {"g.spr": GRAMMAR, "bad.txt": b"ACG\n" * 100_000 + b"\xff"}
    done = cli("classify", "g.spr", "bad.txt", "--scheduler", client.scheduler.address, files=files)
    assert (done.code, "bad.txt:100001" in done.err) == (2, True)
    assert (
        "must be in files" in cli("classify", "g.spr", "--scheduler", client.scheduler.address).err
    )


def test_notes_are_those_of_a_local_run(cli, client):
    files = {
        "g.spr": GRAMMAR,
        "packed": gzip.compress(b">r\nACG\n"),
        "header.csv": "id,string\n",
        "empty.txt": "",
        "gap.txt": "ACG\n" + "\n" * 30_000,
    }
    local = cli("classify", *files, files=files)
    assert [name for name in files if name in local.err] == ["packed", "header.csv", "empty.txt"]
    done = cli("classify", *files, "--scheduler", client.scheduler.address)
    assert sorted(done.err.splitlines()) == sorted(local.err.splitlines())


def test_bags_and_dataframes(client):
    model, strings = structpr.loads(GRAMMAR), READS[:200]
    bag = db.from_sequence(strings, npartitions=3)
    frame = dd.from_pandas(
        pd.DataFrame({"Sequence": strings, "n": 1}, range(7, 207)), npartitions=3
    )

    def computed(lazy):
        return lazy.compute(scheduler=client)

    assert (
        computed(model.predict(bag))
        == computed(model.predict(frame)).tolist()
        == model.predict(strings).tolist()
    )
    assert [r.status for r in computed(model.classify(bag))] == computed(model.classify(frame))[
        "status"
    ].tolist()
    assert (
        computed(model.distances(frame["Sequence"])).loc[7:].to_numpy().tolist()
        == model.distances(strings).tolist()
    )
    hits = model.search_many(strings, 0)
    assert computed(model.search_many(bag, 0)) == hits.by_text()
    assert computed(model.search_many(frame, 0)).index.tolist() == (hits.records + 7).tolist()


def test_a_worker_is_killed_mid_run(cli, client, monkeypatch):
    local = cli("classify", *FILES, files=FILES)
    victims, write = list(client.run(os.getpid).values())[:1], RowWriter.write

    def kill_and_write(*arguments, **options):
        while victims:
            os.kill(victims.pop(), signal.SIGKILL)
        write(*arguments, **options)

    monkeypatch.setattr(RowWriter, "write", kill_and_write)
    assert cli("classify", *FILES, "--scheduler", client.scheduler.address)[:2] == local[:2]
    assert not victims
