"""The index that a result keeps for questions, under private/index/. It names no card, yet its rows describe people."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import shapely

from ...base.arrays import UNKNOWN, Array, narrow
from ...base.errors import InputError
from ...base.messages import phrasebook, phrases_in
from ...base.partitions import Columns, concatenate, load_columns, save_columns
from ...base.shelf import Shelf, file_for
from ...model import steptables
from ...model.dataset import Dataset
from ...model.facts import Summary
from ...model.names import UNKNOWN_NAME
from ...model.network import Network
from ...model.networkfile import NETWORK, load_network
from ...model.result import read_summary
from ...model.zones import Zones
from ...network.streets import Streets
from ..contract import Subject
from ..part import Part
from .rides import HabitFinder
from .usage import Boardings

VERSION = 1
HEAD, EVERYONE = "private/index/head.arrays", "boardings"
_AGAIN = 'Run "Analyse commuters" into that folder again.'


class IndexWriter:
    """Writes a file of cards and their habits for each partition, and a head with the commuters and the places."""

    def __init__(self, subject: Subject, shelf: Shelf) -> None:
        self._subject, self._shelf = subject, shelf
        self._finder = HabitFinder(subject.dataset, subject.placer)
        self._everyone = Boardings(len(self._finder.lines))
        self._commuters: dict[int, Columns] = {}
        self._has_habits = shelf.has(file_for(EVERYONE), *map(_part_name, range(subject.cards.count)))

    def add(self, part: Part) -> None:
        if not self._has_habits:
            self._add_habits(part)
        if part.dataset.has_commuters:
            card = np.flatnonzero(part.of_legs_cards(part.cards["commuter"], 0) == 1).astype(np.int32)
            self._commuters[part.index] = part.ways_to_work | {
                "card": card,
                "part": np.full(len(card), part.index, np.int32),
            }

    def _add_habits(self, part: Part) -> None:
        habits, keys = self._finder.find(part), part.of_legs_cards(part.keys, UNKNOWN)
        # A card whose only ride of a working day continues a journey of the night before is not among the result's.
        habits = habits.take((keys != UNKNOWN).take(habits.card))
        self._everyone.add(habits, keys)
        columns = habits.columns()
        cards = {
            "rows": narrow(np.bincount(columns.pop("card"), minlength=len(keys))),
            "key": keys.astype(np.int32),
            "card_type": narrow(part.of_legs_cards(part.cards["card_type"], UNKNOWN)),
        }
        save_columns(self._shelf.path(_part_name(part.index)), cards | columns)

    def finish(self) -> None:
        subject, zones = self._subject, self._subject.zones
        (self._shelf.restore if self._has_habits else self._shelf.store)(EVERYONE, [self._everyone])
        about = {
            "version": VERSION,
            "parts": subject.cards.count,
            "zones": zones.kind,
            "phrases": phrases_in(zones.kind),
        }
        commuters = concatenate([own for _, own in sorted(self._commuters.items())]) if self._commuters else {}
        head = {
            "about": np.array([json.dumps(about)], object),
            "lines": self._finder.lines,
            "by_line": self._everyone.by_line,
            "by_half_hour": self._everyone.by_half_hour,
            "zone_of_stop": subject.zone_of_stop,
            "zone_ids": zones.ids,
            "zone_names": zones.names,
            "zone_shapes": shapely.to_wkb(zones.geometry, hex=True),
            "zone_is_public": np.broadcast_to(zones.public, len(zones)),
            **{f"commuter.{name}": own for name, own in commuters.items()},
        }
        if subject.placer:
            streets = subject.streets
            head["corners"], head["street_of_corner"] = shapely.get_coordinates(streets.shapes, return_index=True)
            head |= {"street": streets.street, "street_link": streets.link}
        save_columns(self._shelf.path(HEAD), head)


@dataclass(frozen=True)
class Index:
    """An opened index. It holds no file open, so that a rerun can replace them."""

    folder: Path
    stamp: int
    summary: Summary
    dataset: Dataset
    parts: int
    head: Columns
    zones: Zones
    network: Network | None

    @classmethod
    def of(cls, folder: Path) -> Index:
        summary = read_summary(folder)
        if not (folder / steptables.CARDS).exists():
            raise InputError(
                f"{folder} lacks its private folder, so its riders cannot be selected. Give the whole result."
            )
        if not (folder / HEAD).exists():
            raise InputError(f"The result in {folder} keeps no index of its riders. {_AGAIN}")
        stamp, head = (folder / HEAD).stat().st_mtime_ns, _load(folder / HEAD)
        about = json.loads(head["about"][0])
        if about["version"] > VERSION:
            raise InputError(f"The result in {folder} comes from a newer Commuter Patterns. Update the plugin.")
        dataset = steptables.open_table(folder / steptables.CARDS, "indicators").dataset
        shapes = shapely.from_wkb(head["zone_shapes"])
        zones = Zones(
            phrasebook(about["phrases"]).get(about["zones"], about["zones"]),
            head["zone_ids"],
            head["zone_names"],
            shapes,
            dataset.stops.plane,
        )
        if "street" in head and not (folder / NETWORK).exists():
            raise InputError(f"The result in {folder} no longer keeps its network. {_AGAIN}")
        network = load_network(folder / NETWORK) if "street" in head else None
        return cls(
            folder,
            stamp,
            summary,
            dataset,
            about["parts"],
            head,
            replace(zones, public=head["zone_is_public"]),
            network,
        )

    def part(self, index: int) -> Columns:
        if not (self.folder / HEAD).exists() or (self.folder / HEAD).stat().st_mtime_ns != self.stamp:
            raise InputError(f"The result in {self.folder} has changed since it was opened. Open it again.")
        return _load(self.folder / _part_name(index))

    @cached_property
    def lines(self) -> Array:
        return np.array([*self.head["lines"][:-1], UNKNOWN_NAME], object)

    @cached_property
    def commuters(self) -> Columns:
        """The columns of `Part.ways_to_work`, with each commuter's `part` and their `card` in it, sorted by those."""
        return {name.partition(".")[2]: own for name, own in self.head.items() if name.startswith("commuter.")}

    @cached_property
    def streets(self) -> Streets:
        shapes = shapely.linestrings(self.head["corners"], indices=self.head["street_of_corner"])
        return Streets(shapes, self.head["street"], self.head["street_link"])

    @cached_property
    def link_shapes(self) -> Array:
        return self.dataset.stops.plane.project(self.network.shapes) if self.network else np.zeros(0, object)

    @cached_property
    def link_tree(self) -> shapely.STRtree:
        return shapely.STRtree(self.link_shapes)


def _part_name(index: int) -> str:
    return f"private/index/{index:04}.arrays"


def _load(path: Path) -> Columns:
    try:
        return load_columns(path)
    except (ValueError, EOFError, FileNotFoundError):
        raise InputError(f"{path} is missing or damaged. {_AGAIN}") from None
