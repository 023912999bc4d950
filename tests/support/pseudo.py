"""A made-up language in which every catalogued text loses its letters, so that any English left over stands out."""

import base64
import html
import re
import zipfile

from commuter_patterns.core.base import languages
from commuter_patterns.tools.catalogues import texts


class Catalogue:
    def __init__(self):
        self.known, self.missing = set(texts()), set()

    def gettext(self, text):
        if text not in self.known:
            self.missing.add(text)
        return re.sub(r"(\{[^{}]*\})|[A-Za-z]+", lambda part: part[1] or "文", text)


def install(monkeypatch):
    catalogue = Catalogue()
    monkeypatch.setattr(languages, "_catalogue", lambda _: catalogue)
    return catalogue


def page_text(path):
    """What a reader or a screen reader gets of a page, with the words in its charts."""
    page = path.read_text(encoding="utf-8")
    charts = [base64.b64decode(own).decode() for own in re.findall(r"svg\+xml;base64,([\w+/=]+)", page)]
    page = re.sub(r'<style>.*?</style>|<(\w+) translate="no">.*?</\1>', "", page, flags=re.DOTALL)
    parts = re.findall(r'(?:alt|aria-label)="([^"]*)"', page) + re.findall(r">([^<]+)<", page)
    return [html.unescape(own) for own in parts + re.findall(r"<text[^>]*>([^<]+)<", "".join(charts))]


def project_text(path):
    with zipfile.ZipFile(path) as archive:
        project = archive.read(next(name for name in archive.namelist() if name.endswith(".qgs"))).decode()
    shown = r'<layername>([^<]+)|\b(?:label|labelText)="([^"]+)"'
    shown += r'|<(?:layer-tree-group|visibility-preset|alias)\b[^>]* name="([^"]+)"'
    return [html.unescape("".join(own)) for own in re.findall(shown, project)]


def english_in(parts, allowed):
    """The parts that hold a word other than the user's own, a file's name or a name in the code."""
    known = {word.lower() for word in re.findall("[A-Za-z]+", allowed)}

    def words(part):
        return {word.lower() for word in re.findall("[A-Za-z]{3,}", re.sub(r"\S*\w[_./]\w\S*|\b[A-Z]{3,}\b", "", part))}

    return sorted({part.strip() for part in parts if words(part) - known})
