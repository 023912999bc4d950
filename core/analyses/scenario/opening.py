"""Open a result folder for questions about its timetable."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import shapely

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.hexagons import SIZES, Hexagons
from ...model import steptables
from ...model.dataset import Dataset
from ...model.network import TIMETABLE, Network
from ...model.networkfile import NETWORK, load_network
from ...model.result import EXACT, PUBLIC, Files, has_exact, open_result, read_summary
from ...model.steptables import StepTable
from ...model.table import Table
from ...model.zones import Zones, zones_of_tables
from ...network.traveltimes.day import on_date, typical_date
from ...network.traveltimes.places import calls_a_day, central_stations, points_of_stops

# A map can show so many zones side by side. Where there are more, it gets about so many hexagons.
MOST_ZONES_ACROSS, HEXAGONS_ACROSS = 70, 45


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

    @cached_property
    def hexagons(self) -> Zones | None:
        """Larger areas round the stations, if the zones are too small to see on a map of the network."""
        platforms, plane = self.day.platforms, self.zones.plane
        xy = np.where(calls_a_day(self.day)[:, None] > 0, plane.xy(platforms.lon, platforms.lat), np.nan)
        across = np.ptp(np.nanquantile(xy, [0.02, 0.98], axis=0), axis=0).max()
        widths = np.sqrt(shapely.area(self.zones.geometry[self.zones.public]))
        if not len(widths) or np.median(widths) * MOST_ZONES_ACROSS >= across:
            return None
        cells = Hexagons.covering(xy, next((size for size in SIZES if size * HEXAGONS_ACROSS >= across), SIZES[-1]))
        ids = np.array([f"H{number + 1}" for number in range(len(cells.centres))], object)
        return Zones(
            cells.kind,
            ids,
            platforms.name[central_stations(self.day, cells.of_point, len(ids))],
            cells.polygons(),
            plane,
        )


def zones_of_platforms(zones: Zones, day: Network) -> Array:
    return zones.containing(zones.plane.xy(day.platforms.lon, day.platforms.lat))
