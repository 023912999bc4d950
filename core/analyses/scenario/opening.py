"""Open a result folder for questions about its timetable."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ...base.arrays import Array
from ...base.errors import InputError
from ...model import steptables
from ...model.dataset import Dataset
from ...model.network import TIMETABLE, Network
from ...model.networkfile import NETWORK, load_network
from ...model.result import EXACT, PUBLIC, Files, has_exact, open_result, read_summary
from ...model.steptables import StepTable
from ...model.table import Table
from ...model.zones import Zones, zones_of_tables
from ...network.traveltimes.day import on_date, typical_date
from ...network.traveltimes.places import points_of_stops


@dataclass(frozen=True)
class TimedResult:
    """A result's cards, and its timetable on a typical working `date`."""

    folder: Path
    cards: StepTable
    date: int
    day: Network

    @classmethod
    def at(cls, folder: Path) -> TimedResult:
        if read_summary(folder)["version"] == 1:
            raise InputError(
                f'The result in {folder} is from version 0.1.0, which kept no timetable. Run "Analyse commuters" again, '
                "with a GTFS feed as TIMETABLE."
            )
        if not (folder / steptables.CARDS).exists() or not has_exact(folder):
            raise InputError(
                f"{folder} lacks its private folder, which holds the riders and the timetable. Give the whole result, "
                'or run "Analyse commuters" again.'
            )
        network = load_network(folder / NETWORK) if (folder / NETWORK).exists() else None
        if not network or network.source != TIMETABLE:
            raise InputError(
                f'The result in {folder} has no timetable, so no journey can be timed. Run "Analyse commuters" again, '
                "with a GTFS feed as TIMETABLE."
            )
        cards = steptables.open_table(folder / steptables.CARDS, "indicators")
        date = typical_date(network, cards.dataset.calendar.working_days)
        day = on_date(network, date, cards.dataset.settings.day_start_hour)
        if not len(day.trips):
            raise InputError(
                f'The timetable of the result in {folder} has no trip on a working day. Run "Analyse commuters" again, '
                "with the feed of the records' month."
            )
        return cls(folder, cards, date, day)

    @property
    def dataset(self) -> Dataset:
        return self.cards.dataset

    @cached_property
    def places(self) -> Array:
        return points_of_stops(self.day, self.dataset.stops)

    def zone_table(self, files: Files) -> Table:
        name = "zones" if self.dataset.has_commuters else "journey_zones"
        others = read_summary(self.folder, files)["tables"].keys() - {name}
        return open_result(self.folder, files, without=others).tables[name]

    @cached_property
    def zones(self) -> Zones:
        """The result's zones. A hexagon that its public half does not list is marked as not public."""
        return zones_of_tables(self.zone_table(EXACT), self.zone_table(PUBLIC), self.dataset.stops.plane)

    def zone_of_platform(self, day: Network) -> Array:
        return self.zones.containing(self.zones.plane.xy(day.platforms.lon, day.platforms.lat))
