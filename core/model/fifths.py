"""The equity fifths that a result folder keeps: for each field, the fifth of the commuters who live at each stop."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ..base.arrays import Array
from ..base.messages import say

FIFTHS = "private/fifths.json"
FIFTH_NAMES = (say("Lowest fifth"), say("Second fifth"), say("Middle fifth"), say("Fourth fifth"), say("Highest fifth"))


def save_fifths(path: Path, fifths: Mapping[str, Array]) -> None:
    path.write_text(json.dumps({field: own.tolist() for field, own in fifths.items()}), encoding="utf-8")


def load_fifths(folder: Path) -> dict[str, Array]:
    """Return each stop's fifth by field: 0 to 4, or -1 where its area has no value. It is empty without equity fields.

    Each array ends in a further -1, so that an unknown stop can index it.
    """
    path = folder / FIFTHS
    stored = json.loads(path.read_bytes()) if path.exists() else {}
    return {field: np.array([*own, -1], np.int8) for field, own in stored.items()}
