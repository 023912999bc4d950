"""What the agency's codes for card types, or for modes, mean."""

from collections.abc import Sequence

from qgis.PyQt.QtWidgets import QComboBox

from ...processing.framework.resources import tr
from .meanings import Meanings
from .parts import combo

CARD_TYPES = ("regular", "student", "senior")
MODES = ("bus", "metro", "train", "tram", "ferry")
MAX_CODES = 50


class Codes(Meanings):
    def __init__(self, words: Sequence[str]) -> None:
        def make_box(word: str) -> QComboBox:
            box = combo(["", *words], tr("Left as it is"))
            box.setCurrentText(word)
            return box

        super().__init__(tr("Means (choose or type)"), make_box)
        self._seen: list[str] = []

    def list_seen(self, codes: Sequence[str]) -> None:
        """List the codes of the first rows, and keep any other that has a meaning."""
        if (seen := sorted(codes[:MAX_CODES])) != self._seen:
            self._seen = seen
            self.fill(dict.fromkeys(seen, "") | {code: word for code, word in self.meanings().items() if word})

    def forget(self) -> None:
        self._seen = []
        self.fill({})
