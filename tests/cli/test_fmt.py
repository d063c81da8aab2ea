import pytest

from structpr.dsl.grammar_files import ChangedError, replace_text

UNTIDY, TIDY = 'S->"é"S|ε#end\n', 'S -> "é" S | ε  #end\n'


def test_files_are_replaced_and_a_broken_one_is_left_alone(cli, tmp_path):
    files = {"bad.spr": 'S->("a"\n', "latin.spr": b"\n#\xe9", "a.spr": UNTIDY, "b.spr": TIDY}
    outcome = cli("fmt", *files, "absent.spr", ".", files=files)
    assert outcome.code == 2
    for said in ("bad.spr:1:4: error", "latin.spr:2: ", "absent.spr: ", "a folder", "a.spr: ref"):
        assert said in outcome.err
    assert "b.spr" not in outcome.err
    stored = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    tidy = TIDY.encode()
    assert stored == {
        "bad.spr": b'S->("a"\n',
        "latin.spr": b"\n#\xe9",
        "a.spr": tidy,
        "b.spr": tidy,
    }


def test_a_link_and_the_mode_are_kept(cli, tmp_path):
    (real := tmp_path / "real.spr").write_text(UNTIDY, "utf-8")
    real.chmod(0o640)
    (tmp_path / "link.spr").symlink_to(real)
    assert cli("fmt", "link.spr").code == 0
    assert (real.read_text("utf-8"), real.stat().st_mode & 0o777) == (TIDY, 0o640)


def test_check_and_diff_write_nothing(cli, tmp_path):
    files = {"a.spr": UNTIDY, "b.spr": TIDY.replace("\n", "\r\n")}
    assert cli("fmt", "--check", "b.spr", files=files) == (0, "", "")
    assert cli("fmt", "--check", *files) == (1, "", "a.spr: would be reformatted\n")
    outcome = cli("fmt", "--diff", "a.spr")
    assert outcome.code == 1
    assert outcome.out.endswith(f"-{UNTIDY}+{TIDY}")
    assert (tmp_path / "a.spr").read_text("utf-8") == UNTIDY


def test_standard_input_is_filtered(cli):
    assert cli("fmt", "-", stdin=UNTIDY.encode()) == (0, TIDY, "")
    assert cli("fmt", "-", stdin=b'S -> ("a"')[:2] == (2, "")


def test_a_file_that_changed_meanwhile_is_not_replaced(tmp_path):
    (path := tmp_path / "a.spr").write_text("theirs")
    with pytest.raises(ChangedError):
        replace_text(path, "as it was read", "ours")
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(path, "theirs")]
