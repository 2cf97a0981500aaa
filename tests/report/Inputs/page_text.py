"""Prints the text of a report, after checking that its markup is only the report's own."""

import sys
from html.parser import HTMLParser
from pathlib import Path

TAGS = "html meta title style script h1 h2 p span table tr th td a svg path rect text pre code b i"


class Page(HTMLParser):
    open_tag, scripts = "", 0

    def handle_starttag(self, tag, attributes):
        assert tag in TAGS.split(), tag
        for name, value in attributes:
            assert name != "src" and not name.startswith("on"), name
            assert name != "href" or value.startswith("#f"), value
        self.open_tag = tag
        self.scripts += tag == "script"

    def handle_data(self, data):
        if self.open_tag not in ("style", "script"):
            print(data)


page = Page()
page.feed(Path(sys.argv[1]).read_text(encoding="utf-8"))
assert page.scripts == 1
