"""Reading a page as a browser's parser would."""

from base64 import b64decode
from html.parser import HTMLParser


class Page(HTMLParser):
    """`tiles` maps a name to its figure and remark, `tables` an id to its rows, `images` a title to SVG."""

    def __init__(self, path):
        super().__init__()
        self.source = path.read_text("utf-8")
        self.tags, self.addresses, self.texts, self.warnings = set(), [], [], []
        self.tiles, self.tables, self.images = {}, {}, {}
        self._open = []
        self.feed(self.source)
        self.text = " ".join("".join(self.texts).split())

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        self.addresses += [attributes[name] for name in ("src", "href") if name in attributes]
        if tag == "img":
            self.images[attributes["alt"]] = b64decode(attributes["src"].split(",")[1])
        elif tag == "table":
            self._rows = self.tables[attributes["id"]] = []
        elif tag == "tr":
            self._rows.append([])
        elif tag in ("dt", "dd", "td", "th", "p"):
            self._open.append((len(self.texts), attributes.get("class")))

    def handle_endtag(self, tag):
        if tag not in ("dt", "dd", "td", "th", "p"):
            return
        start, kind = self._open.pop()
        text = " ".join("".join(self.texts[start:]).split())
        if tag == "dt":
            self._tile = self.tiles[text] = []
        elif tag == "dd":
            self._tile.append(text)
        elif tag != "p":
            self._rows[-1].append(text)
        elif kind == "warning":
            self.warnings.append(text)

    def handle_data(self, data):
        self.texts.append(data)
