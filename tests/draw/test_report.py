import re
from html.parser import HTMLParser

import numpy as np

from structpr.draw.report import html_report
from structpr.model.evaluation import evaluate

MARKUP = '<script>alert("&amp;")</script><img src=x>'


class Page(HTMLParser):
    def __init__(self, result, title="Evaluation"):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(html_report(result.to_dict(curves=True), title))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, text):
        self.texts.append(text)


def test_users_text_stays_text_and_nothing_is_fetched():
    result = evaluate(
        [MARKUP, "b\x1b", "b\x1b"],
        ["b\x1b", MARKUP, None],
        classes=[MARKUP, "b\x1b"],
        scores=np.eye(3, 2),
        ids=[MARKUP] * 3,
        explain=lambda _: MARKUP,
        spell=lambda _: f"{MARKUP}!",
    )
    page = Page(result, MARKUP)
    assert not {"script", "img", "link"} & {*page.tags}
    assert not {"src", "href"} & page.attributes
    assert page.texts.count(MARKUP) == 15
    assert page.texts.count(f"{MARKUP}!") == 3
    assert "b\\x1b" in page.texts
    assert page.tags.count("polyline") == 2


def test_one_error_in_many_is_not_rounded_away():
    page = Page(evaluate(["a"] * 5000, ["a"] * 4999 + [None]))
    assert page.texts[page.texts.index("accuracy") - 1] == ">99.9%"


def numbered():
    """Twelve classes of 200 samples; 10 is taken for 2 seven times, and 3 is rejected once."""
    names = sorted(map(str, range(1, 13)))
    truth = [name for name in names for _ in range(200)]
    decided = list(truth)
    decided[200:207] = ["2"] * 7
    decided[truth.index("3")] = None
    return evaluate(truth, decided, classes=names, scores=np.eye(12).repeat(200, axis=0))


def test_the_commonest_confusions_and_rejections_lead_and_numbers_are_in_order():
    texts = [each for each in Page(numbered()).texts if each.strip()]
    first = texts.index("Commonest confusions") + 4
    assert texts[first : first + 7] == ["10", "2", "7", "3", "none", "1", "Classes"]
    first = texts.index("Confusion matrix") + 2
    assert texts[first : first + 13] == [*map(str, range(1, 13)), "none"]
    assert texts[texts.index("10", first + 13) :][:3] == ["10", "7", "193"]


def test_seven_errors_are_much_darker_than_one_and_each_curve_has_its_own_plot():
    page = html_report(numbered().to_dict(curves=True))
    shades = {count: float(shade) for shade, count in re.findall(r'94, 0, ([.\d]+)\)">(\d+)', page)}
    assert shades["7"] > 3 * shades["1"]
    assert [each.count("<polyline") for each in page.split("<svg")[1:]] == [1] * 12


def test_a_place_is_shown_without_its_folders(tmp_path):
    texts = Page(evaluate("aa", "bb", ids=[f"{tmp_path / 't.csv'}:7", "/a/string"])).texts
    assert {"t.csv:7", "/a/string"} <= set(texts)


def test_a_worst_error_shows_its_string_once_whatever_its_length():
    strings = ["short", "long" * 20, "x" * 2005]
    result = evaluate("aaa", "bbb", ids=["short", "t.csv:2", "t.csv:3"], spell=strings.__getitem__)
    texts = Page(result).texts
    assert [texts.count(each[:2000]) for each in strings] == [1, 1, 1]
    assert "… and 5 more characters" in texts


def test_many_classes_list_their_commonest_confusions():
    page = Page(evaluate([*range(500), 7], [*range(500), 9]))
    assert "Commonest confusions" in page.texts
    assert page.tags.count("td") < 3000
