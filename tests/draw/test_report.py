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
    )
    page = Page(result, MARKUP)
    assert not {"script", "img", "link"} & {*page.tags}
    assert not {"src", "href"} & page.attributes
    assert page.texts.count(MARKUP) == 13
    assert "b\\x1b" in page.texts
    assert page.tags.count("polyline") == 2


def test_one_error_in_many_is_not_rounded_away():
    page = Page(evaluate(["a"] * 5000, ["a"] * 4999 + [None]))
    assert page.texts[page.texts.index("accuracy") - 1] == ">99.9%"


def test_many_classes_list_their_commonest_confusions():
    page = Page(evaluate([*range(500), 7], [*range(500), 9]))
    assert "Commonest confusions" in page.texts
    assert page.tags.count("td") < 3000
