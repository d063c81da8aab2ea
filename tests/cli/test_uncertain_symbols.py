SITE = {"g.spr": "alphabet dna; class site = /GAATTC/"}


def test_match_n_lets_a_code_stand_for_any_of_its_bases(cli):
    strings = "-s", "GANTTC", "-s", "GAYTTC"
    assert [row[2] for row in cli("classify", "g.spr", *strings, files=SITE).rows[1:]] == [
        "rejected",
        "rejected",
    ]
    loose = cli("classify", "g.spr", *strings, "--match-n", "--explain")
    assert [(row[2], row[-2]) for row in loose.rows[1:]] == [
        ("ok", "GANTTC"),
        ("rejected", "GAATTC"),
    ]


def test_match_n_is_refused_where_codes_are_summed(cli):
    done = cli("classify", "g.spr", "-s", "A", "--match-n", "--decide", "bayes", files=SITE)
    assert (done.code, done.out) == (2, "")
    assert "--match-n" in done.err


def test_rejections_for_a_symbol_outside_the_alphabet_are_counted(cli):
    lines = b"GAATTC\nGA-TTC\nGANTTC\ngaa tc\nAAA\n"
    done = cli("classify", "g.spr", stdin=lines, files=SITE)
    assert done.err == "structpr: 2 rejected strings held a symbol outside the alphabet\n"
    assert cli("classify", "g.spr", "--max-distance", 1, stdin=lines).err == ""
