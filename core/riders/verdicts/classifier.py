"""A trained LightGBM model, and its file: JSON that holds LightGBM's own text, so opening it runs no code."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.partitions import Columns
from ...model.dataset import Dataset
from ..indicators import SIX

KIND = "commuter_patterns classifier"
VERSION = 1
# A model is refused if the share of recorded or inferred exits differs from its training data's by more than this,
# since inferred exits are more regular than recorded ones.
EXIT_SHARE_GAP = 0.3


def lightgbm() -> Any:
    """Import and return LightGBM. This waits for first use, since on macOS it needs libomp, which may be missing."""
    try:
        import lightgbm
    except OSError:
        raise InputError(
            "LightGBM cannot start. On macOS it needs OpenMP: install it with `brew install libomp`. "
            "Without SURVEY and MODEL the analysis does not use it."
        ) from None
    return lightgbm


def features(cards: Columns, day_ratio: float = 1.0) -> Array:
    """The six indicators, with the four counts scaled to a period of another length."""
    table = np.column_stack([cards[name] * (day_ratio if name.startswith("n_") else 1.0) for name in SIX])
    # Only e_place can be missing, and unknown places all differ. LightGBM would read a gap that it had not met in
    # training as 0, the mark of a card that always goes to one place.
    return np.nan_to_num(table, nan=1.0)


def exit_shares(dataset: Dataset) -> dict[str, float]:
    """The shares of legs whose end was recorded, and inferred."""
    facts = dataset.facts
    inferred = sum(facts.get("inferred_ends", {}).values())
    return {"recorded": facts["legs_with_recorded_end"] / facts["legs"], "inferred": inferred / facts["legs"]}


@dataclass(frozen=True)
class Classifier:
    trees: str
    working_days: int
    exits: dict[str, float]
    training: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def booster(self) -> Any:
        return lightgbm().Booster(model_str=self.trees)

    def probability(self, cards: Columns, working_days: int) -> Array:
        table = pd.DataFrame(features(cards, self.working_days / working_days))
        if table.empty:
            return np.zeros(0)
        # Most cards ride a few times and look alike, so each distinct row is scored once.
        kind = table.groupby(list(table.columns), sort=False).ngroup().to_numpy()
        _, first = np.unique(kind, return_index=True)
        return np.asarray(self.booster.predict(table.to_numpy()[first], num_threads=1))[kind]

    def check_fits(self, dataset: Dataset) -> None:
        here = exit_shares(dataset)
        if any(abs(here[name] - share) > EXIT_SHARE_GAP for name, share in self.exits.items()):
            then, now = map("{recorded:.0%} recorded and {inferred:.0%} inferred".format_map, (self.exits, here))
            raise InputError(
                f"The model was trained on legs whose exits were {then}; in these records they are {now}. That changes "
                "the indicators, so its verdicts would be wrong. Train it on records like these, or leave MODEL out."
            )

    def save(self, path: Path) -> None:
        model = asdict(self)
        document = {"kind": KIND, "version": VERSION, "checksum": _checksum(model), "model": model}
        path.write_bytes(json.dumps(document, indent=1).encode())

    @classmethod
    def load(cls, path: Path) -> Classifier:
        try:
            document = json.loads(path.read_bytes())
            if document["kind"] == KIND and document["version"] > VERSION:
                raise InputError(f"{path.name} comes from a newer Commuter Patterns. Update the plugin.")
            # LightGBM ends the whole process on some damaged texts, so it sees only a whole one.
            if document["kind"] == KIND and document["checksum"] == _checksum(document["model"]):
                return cls(**document["model"])
        except (ValueError, KeyError, TypeError, RecursionError):
            pass
        raise InputError(
            f'{path.name} is damaged or is no classifier. Give the file that "Train classifier" writes, '
            "or models/classifier.json from a result folder."
        )


def _checksum(model: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(model, sort_keys=True).encode()).hexdigest()
