"""Travel times between a result's zones or stops, and the workplaces that each zone can reach."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...base.arrays import UNKNOWN, Array
from ...base.errors import InputError
from ...base.job import Job
from ...base.messages import say
from ...model.bands import ramp_bands, values_of
from ...model.colours import DENSITY
from ...model.maps import Theme, theme_of
from ...model.network import Network
from ...model.table import SHARE, Heading, Role, Table, clock
from ...network.traveltimes.matrix import Matrix
from ...network.traveltimes.places import calls_a_day, spread_stations
from .opening import TimedResult, zones_of_platforms

LIMITS = (30, 45, 60)
# A zone is stood for by up to so many of its stops, and by fewer where all zones together would have too many.
STOPS_OF_A_ZONE, STOPS_OF_ALL_ZONES = 5, 3000
# The times of so many pairs of stops are in memory at once.
BLOCK_PAIRS = 20_000_000


@dataclass(frozen=True)
class Places:
    """What a matrix runs between: each place's id, and the stations that stand for it, in a row."""

    ids: Array
    stations: Array


def stops_with_service(day: Network) -> Places:
    stations = np.flatnonzero(calls_a_day(day))
    return Places(day.platforms.stop_id[stations], stations[:, None])


def zones_with_service(result: TimedResult, day: Network) -> Places:
    """A zone that the public result does not list is left out, since its being there would show that someone rode."""
    zones = result.zones
    count = int(np.clip(STOPS_OF_ALL_ZONES // max(np.sum(zones.public), 1), 1, STOPS_OF_A_ZONE))
    stations = spread_stations(day, zones_of_platforms(zones, day), len(zones), count)
    if not (is_listed := (stations[:, 0] != UNKNOWN) & zones.public).any():
        raise InputError(f"No zone of the result in {result.folder} has a stop with service. Analyse with other ZONES.")
    return Places(zones.ids[is_listed], stations[is_listed])


def times_between(day: Network, places: Places, minute: int, job: Job) -> Iterator[tuple[slice, Array]]:
    """Yield blocks of destinations, with the minutes by origin, destination, and pair of their stations."""
    size, count = places.stations.shape
    points, step = day.points[places.stations], max(BLOCK_PAIRS // (size * count**2), 1)
    matrix = Matrix(day, points.reshape(-1, 3), minute, job)
    for start in range(0, size, step):
        block = slice(start, start + step)
        with job.stage(None, min(step / (size - start), 1)):
            minutes = matrix.medians(points[block].reshape(-1, 3))
        yield block, minutes.reshape(size, count, -1, count).swapaxes(1, 2).reshape(size, -1, count**2)


class Reach:
    """Sums the workplaces within each of `LIMITS` from each zone, by one half of a result.

    The public half is summed from its own published counts, so it reveals nothing that the result does not.
    """

    def __init__(self, zones: Table, places: Places) -> None:
        self.zones, self.row = zones, pd.Index(zones.rows["zone_id"], dtype=object).get_indexer(places.ids)
        self.workers = zones.rows["workers"].fillna(0).to_numpy(float)
        self.within = np.zeros((len(LIMITS), len(places.ids)))

    def add(self, block: slice, minutes: Array) -> None:
        for total, limit in zip(self.within, LIMITS, strict=True):
            total += ((minutes <= limit).mean(axis=2, dtype=np.float32) * self.workers[self.row[block]]).sum(axis=1)

    def table(self, minute: int, is_exact: bool) -> Table:
        rows = self.zones.rows[["zone_id", "zone_name"]].copy()
        headings = {name: self.zones.heading(name) for name in rows}
        for within, limit in zip(self.within, LIMITS, strict=True):
            reached = pd.Series(within, self.row).reindex(rows.index)
            rows[f"workplaces_{limit}"] = reached.round().astype("Int64")
            rows[f"share_{limit}"] = (reached / max(self.workers.sum(), 1)).round(3)
            headings[f"workplaces_{limit}"] = Heading(
                say("Workplaces within {limit} minutes", limit=limit), "", Role.DERIVED
            )
            headings[f"share_{limit}"] = Heading(say("Share within {limit} minutes", limit=limit), SHARE, Role.DERIVED)
        note = say(
            "The workplaces of the result's commuters, not all jobs, for departures in the hour round {np}. "
            "Times run from stop to stop, and include the wait.",
            np=clock(np.array([minute]))[0],
        )
        note += "" if is_exact else say(" Workplaces that the result does not show are left out.")
        return replace(
            self.zones, name="access", title=say("Workplaces within reach"), rows=rows, note=note, headings=headings
        )


def access_maps(table: Table) -> list[Theme]:
    """The map of 45 minutes comes first, and so is the layer's style."""
    themes = []
    for limit in sorted(LIMITS, key=lambda limit: limit != 45):
        field, title = f"workplaces_{limit}", say("Workplaces within {limit} minutes", limit=limit)
        bands = ramp_bands(values_of(table.rows, field), DENSITY)
        themes.append(
            theme_of(table, field, title, field, "commuters' workplaces", bands, missing=say("No stop with service"))
        )
    return themes
