"""Put another feed in the place of a result's timetable, such as next year's."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.spatial import cKDTree

from ...base import geodesy
from ...base.arrays import UNKNOWN, Array, look_up
from ...base.job import Job
from ...model.calendar import Calendar, iso, weekday
from ...model.dataset import Dataset
from ...model.network import Network
from ..feeds.assembling import assemble
from ..feeds.reading import NAME_FIELDS, Feed
from ..feeds.servicedays import choose_days
from ..matching import refuse_other_city
from ..namesakes import kept_apart, with_mode
from ..naming import lines_named, renamed
from ..traveltimes.day import on_date
from .newlines import stations_of

# A stop that another feed puts within this distance has only been measured anew.
SAME_STOP_METRES = 40


def day_of_feeds(feeds: Sequence[Feed], date: int, old: Network, dataset: Dataset, job: Job) -> Network:
    """Return the feeds' trips on a date, or on a typical one of its weekday. Lines and stops are matched to the old ones."""
    refuse_other_city(feeds, dataset.stops, "NEW_TIMETABLE")
    for feed in feeds:
        trips, days = np.bincount(feed.network.trips.service, minlength=len(feed.calendar.first)), np.array([date])
        if (used := choose_days(feed.calendar, trips, days, weekday(days))[0]) != date:
            job.note(
                "{feed} has no full timetable for {date}, so that of {used} was used. NEW_TIMETABLE_DATE chooses another.",
                feed=feed.name,
                date=iso(date),
                used=iso(used),
            )
    # The note on dates that `assemble` gives is about the records' own feed, so it goes to a job that is dropped.
    aside = Job(job.scratch, None, job.threads, job.memory_mb)
    network = assemble(_named_like(feeds, old), Calendar([date]), dataset.settings, aside)
    return _on_old_stops(on_date(network, date, dataset.settings.day_start_hour), old)


def _named_like(feeds: Sequence[Feed], old: Network) -> list[Feed]:
    """Give the feeds' lines the old lines' names. A new metro 1 stays apart from the old bus 1."""
    names = np.concatenate([_old_names(feed, old) for feed in feeds])
    modes = np.concatenate([feed.modes for feed in feeds])
    longer = with_mode(names, modes)
    names = np.where(pd.Index(longer, dtype=object).isin(old.lines.name), longer, names)
    was_rail = pd.Index(names, dtype=object).isin(old.lines.name[old.lines.is_rail])
    is_rail = np.concatenate([feed.network.lines.is_rail for feed in feeds])
    return renamed(feeds, kept_apart(names, modes, is_rail == was_rail))


def _old_names(feed: Feed, old: Network) -> Array:
    """Name a feed's routes by the field in which most of the old lines' names are found."""
    readings = [lines_named(feed.names[field].to_numpy(), list(old.lines.name)) for field in NAME_FIELDS]
    line = max(readings, key=lambda own: np.sum(own != UNKNOWN))
    return np.where(line == UNKNOWN, feed.network.lines.name, look_up(old.lines.name, line, ""))


def _on_old_stops(new: Network, old: Network) -> Network:
    """Move each station to the old one at the same place. Otherwise a shift of a metre would count as a minute's walk."""
    own, stations = stations_of(new), stations_of(old)
    nearest = stations[cKDTree(old.points[stations]).query(new.points[own])[1]]
    namesake = dict(zip(old.platforms.stop_id[stations], stations, strict=True))
    same = np.array([namesake.get(*pair) for pair in zip(new.platforms.stop_id[own], nearest, strict=True)])
    lon, lat = new.platforms.lon.copy(), new.platforms.lat.copy()
    for match in (nearest, same):
        is_close = geodesy.metres_between(new.points[own], old.points[match]) <= SAME_STOP_METRES
        lon[own[is_close]], lat[own[is_close]] = old.platforms.lon[match[is_close]], old.platforms.lat[match[is_close]]
    return replace(new, platforms=replace(new.platforms, lon=lon, lat=lat))
