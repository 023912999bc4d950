"""Tiny feeds and a few typed legs, and the loads that the core makes of them without reading any records."""

from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely

from commuter_patterns.core import analyses
from commuter_patterns.core.analyses.contract import Subject
from commuter_patterns.core.analyses.running import answer
from commuter_patterns.core.base.arrays import NO_TIME
from commuter_patterns.core.base.geodesy import Plane
from commuter_patterns.core.base.partitions import Parts
from commuter_patterns.core.disclosure.gate import disclose
from commuter_patterns.core.ingest.layers import Features
from commuter_patterns.core.model.calendar import Calendar
from commuter_patterns.core.model.dataset import Dataset
from commuter_patterns.core.model.legs import DAY, Cards, Legs
from commuter_patterns.core.model.settings import Settings
from commuter_patterns.core.model.stops import Stops
from commuter_patterns.core.network.choosing import Timetable, derived_network
from commuter_patterns.core.network.derived.fromlayer import LineLayer
from commuter_patterns.core.network.feeds.files import feed_files
from commuter_patterns.core.network.feeds.reading import read_feed
from commuter_patterns.core.network.placing import Placer

MONDAY = int(np.datetime64("2025-03-03").astype(int))
PLANE = Plane(27.5, 45)
# Kilometres east and north. A to F is a street, C to H leads north from it, and C, D, J, G is a block.
PLACES = {name: (2 * east, 0) for east, name in enumerate("ABCDEF")} | {"G": (4, 2), "H": (4, 4), "J": (6, 2)}
CALENDAR = "service_id,monday,tuesday,wednesday,thursday,friday,saturday,sunday,start_date,end_date\n"
DAILY = CALENDAR + "daily,1,1,1,1,1,1,1,20250101,20251231\n"
_FOLDERS = count()


def lon_lat(kilometres):
    return PLANE.lon_lat(np.reshape(kilometres, (-1, 2)) * 1000.0 + [530_000, 4_980_000])


def seconds(clock):
    return sum(int(part) * unit for part, unit in zip(clock.split(":"), (3600, 60, 1), strict=False))


def clock(second):
    return f"{second // 3600:02}:{second // 60 % 60:02}" + (f":{second % 60:02}" if second % 60 else "")


class Trip(NamedTuple):
    """`times` is the start, after which each link takes `minutes`, or else a time for each stop, with - for none."""

    route: str
    stops: str
    times: str = "07:00"
    direction: object = 0
    service: str = "daily"
    minutes: int = 5
    no_boarding: str = ""
    no_alighting: str = ""
    shape: str = ""

    @property
    def id(self):
        return f"{self.route}/{self.stops.replace(' ', '')}/{self.times.split()[0]}"

    def rows(self):
        stops, times = self.stops.split(), self.times.split()
        if len(times) == 1:
            times = [clock(seconds(times[0]) + 60 * self.minutes * call) for call in range(len(stops))]
        for call, (stop, time) in enumerate(zip(stops, times, strict=True), 1):
            time = "" if time == "-" else time + ":00" * (time.count(":") == 1)
            yield self.id, time, time, stop, call, int(stop in self.no_boarding), int(stop in self.no_alighting)


def both_ways(route, stops, hours=range(6, 20), **options):
    ways = stops, " ".join(reversed(stops.split()))
    return [Trip(route, way, f"{hour:02}:00", side, **options) for side, way in enumerate(ways) for hour in hours]


def stops_text(places=PLACES):
    """A place may have the id of its station after its kilometres."""
    stations = {place[2] for place in places.values() if len(place) > 2}
    rows = [
        (name, name, *lon_lat(place[:2])[0].round(7), int(name in stations), "".join(place[2:]))
        for name, place in places.items()
    ]
    return _text("stop_id,stop_name,stop_lon,stop_lat,location_type,parent_station", rows)


def shapes_text(**shapes):
    rows = [(name, *point, at) for name, own in shapes.items() for at, point in enumerate(lon_lat(own).round(7))]
    return _text("shape_id,shape_pt_lon,shape_pt_lat,shape_pt_sequence", rows)


def write_feed(folder, trips, /, places=PLACES, rail="", **files):
    """`rail` names the routes that are metros. `files` adds or replaces files by their stem, and None leaves one out."""
    routes = [(own, own, f"Line {own}", 1 if own in rail.split() else 3) for own in {t.route: 0 for t in trips}]
    texts = {
        "stops": stops_text(places),
        "routes": _text("route_id,route_short_name,route_long_name,route_type", routes),
        "trips": _text(
            "route_id,service_id,trip_id,direction_id,shape_id",
            [(own.route, own.service, own.id, own.direction, own.shape) for own in trips],
        ),
        "stop_times": _text(
            "trip_id,arrival_time,departure_time,stop_id,stop_sequence,pickup_type,drop_off_type",
            [row for own in trips for row in own.rows()],
        ),
        "calendar": DAILY,
    }
    folder.mkdir(parents=True)
    for stem, text in (texts | files).items():
        if text is not None:
            (folder / f"{stem}.txt").write_text(text(texts[stem]) if callable(text) else text, encoding="utf-8")
    return folder


def feed_of(job, trips, /, name="feed", **options):
    return read_feed(feed_files(write_feed(job.scratch / str(next(_FOLDERS)) / name, trips, **options)), job)


def layer_of_lines(*features):
    """Each feature is a line's name and its corners in kilometres, or None."""
    shapes = np.array([corners and shapely.linestrings(lon_lat(corners)) for _, corners in features], object)
    fields = pd.DataFrame({"fid": np.arange(len(features)), "ref": [name for name, _ in features]})
    return LineLayer(Features("lines.gpkg", fields, shapes))


class Leg(NamedTuple):
    """`day` counts from a Monday. A card whose id begins with c commutes. An empty text is unknown."""

    route: str
    board: str
    alight: str
    time: str = "07:00"
    card: str = "c"
    day: int = 0
    mode: str = ""
    trip: str = ""
    direction: str = ""
    taken: int = 0


def crowd(size, *leg, **options):
    """The same leg by so many cards."""
    return [Leg(*leg, card=f"c{number}", **options) for number in range(size)]


@dataclass
class Study:
    """Legs on a network: that of `feeds`, or else of `layer`, or else their own. The first `days` are the working days."""

    job: object
    rows: list
    feeds: tuple = ()
    layer: object = None
    places: object = None
    days: int = 1
    partitions: int = 1
    settings: object = None

    @cached_property
    def dataset(self):
        places = dict(sorted((self.places or PLACES).items()))
        ids, (lon, lat) = np.array(list(places), object), lon_lat([place[:2] for place in places.values()]).T
        words = {
            f"{name}s": sorted({getattr(row, name) for row in self.rows} - {""})
            for name in ("route", "mode", "trip", "direction")
        }
        return Dataset(
            self.settings or Settings(),
            Stops(ids, ids, lon, lat, np.arange(len(ids), dtype=np.int32)),
            Calendar([MONDAY + day for day in range(self.days)]),
            facts=dict.fromkeys(("rows_read", "rows_kept", "legs"), len(self.rows))
            | {"rows_dropped": {}, "legs_from_unknown_place": 0}
            | {"legs_with_recorded_end": sum(bool(row.alight) for row in self.rows)},
            verdicts={"commuters": len({row.card for row in self.rows if row.card.startswith("c")})},
            **words,
        )

    def coded(self, rows):
        """The cards and the legs, in the order given. A partition's must be sorted by card."""
        table = pd.DataFrame(rows, columns=Leg._fields)
        card, ids = pd.factorize(table["card"].to_numpy(object), sort=True)

        def codes(column, kind):
            return pd.Index(self.dataset.vocabulary(kind), object).get_indexer(table[column]).astype(np.int32)

        time = np.array([(MONDAY + row.day) * DAY + seconds(row.time) for row in rows], np.int64)
        taken, nothing = table["taken"].to_numpy(np.int64), np.zeros(len(rows), np.int8)
        return Cards(ids, np.full(len(ids), -1)), Legs(
            card=card.astype(np.int32),
            **{name: codes(name, name) for name in ("mode", "route", "trip", "direction")},
            board_time=time,
            board_stop=codes("board", "stop"),
            alight_time=np.where(taken > 0, time + taken, NO_TIME),
            alight_stop=codes("alight", "stop"),
            transfer=nothing.astype(bool),
            inferred=nothing,
            **dict.fromkeys(("vehicle", "party"), np.full(len(rows), -1, np.int32)),
        )

    def parts(self, partitions):
        rows = sorted(self.rows, key=lambda row: (row.card, row.day, seconds(row.time)))
        part = {card: at % partitions for at, card in enumerate(sorted({row.card for row in rows}))}
        parts = [self.coded([row for row in rows if part[row.card] == own]) for own in range(partitions)]
        return Parts(partitions, parts.__getitem__)

    @cached_property
    def network(self):
        if self.feeds:
            return Timetable(self.feeds, False).network(self.dataset, self.parts(1).read(0)[1], self.job)
        return derived_network(self.layer, self.parts(self.partitions), self.dataset, self.job)

    @cached_property
    def placer(self):
        return Placer(self.network, self.dataset)

    def patterns(self):
        """Each pattern, as "line direction: stops"."""
        network = self.network
        stops = np.split(network.platforms.stop_id[network.calls.platform], network.first_call[1:])
        names, sides = network.lines.name[network.patterns.line], network.patterns.direction
        return [f"{name} {side}: {' '.join(own)}" for name, side, own in zip(names, sides, stops, strict=True)]

    def rides(self, *rows):
        """What each leg rode, as "line first>last departure", with + between its stretches and ~ for a borrowed trip."""
        network, rows = self.network, rows or self.rows
        stretches = self.placer.place(self.placer.requests(self.coded(rows)[1]))
        stop = network.platforms.stop_id[network.calls.platform]
        line, found = network.lines.name[network.patterns.line[network.pattern_of_call]], [[] for _ in rows]
        columns = stretches.leg, stretches.first, stretches.last, stretches.shift, stretches.times(network)[0]
        for leg, first, last, shift, departs in zip(*columns, strict=True):
            found[leg].append(f"{line[first]} {stop[first]}>{stop[last]} {'~' * bool(shift)}{clock(departs)}")
        return [" + ".join(own) for own in found]

    @cached_property
    def answers(self):
        legs = self.parts(self.partitions)
        cards = legs.then(lambda part: {"card_id": part[0].card_id, "commuter": _commutes(part[0].card_id)})
        subject = Subject(self.dataset, cards, None, legs, placer=self.placer)
        return answer(analyses.load(".link_loads", ".street_loads"), subject, self.job)

    @cached_property
    def exact(self):
        return self.answers.exact()

    @cached_property
    def public(self):
        return disclose(self.answers)

    def table(self, name):
        return self.exact.tables[name].rows

    def loads(self, column="riders"):
        """The links that have any, as {"line first>last": figure}."""
        rows = self.table("load_profiles").to_dict("records")
        return {f"{row['line']} {row['from_stop']}>{row['to_stop']}": row[column] for row in rows if row[column]}

    @property
    def notes(self):
        return " ".join(map(str, self.job.notes))


def imbalance(profiles):
    """The most by which a line's boardings differ from its alightings."""
    lines = profiles.groupby("line", observed=True)[["boardings", "alightings"]].sum()
    return (lines.boardings - lines.alightings).abs().max()


def error_of_loads(profiles, truth_file):
    link = ["line", "from_stop", "to_stop"]
    truth = pd.read_csv(truth_file, dtype=dict.fromkeys(link, str)).set_index(link)["riders"]
    found = profiles.astype(dict.fromkeys(link, str)).set_index(link)["riders"]
    return found.sub(truth, fill_value=0).abs().sum() / truth.sum()


def commuting_records(cards=12):
    """Two weeks on line 1, from A to D at 07:33 and back at 17:06, with each leg's own trip and direction."""
    ways = [("A", "D", "07:33", "1/ABCDE/07:20", "E"), ("D", "A", "17:06", "1/EDCBA/17:00", "W")]
    rows = [
        (f"c{card}", "1", start, board, start + pd.Timedelta(minutes=15), alight, trip, direction)
        for card in range(cards)
        for day in pd.bdate_range("2025-03-03", periods=10)
        for board, alight, time, trip, direction in ways
        for start in [day + pd.Timedelta(seconds=seconds(time) + card)]
    ]
    columns = ["card_id", "route", "board_time", "board_stop", "alight_time", "alight_stop", "trip_id", "direction_id"]
    return pd.DataFrame(rows, columns=columns)


COMMUTING_TRIPS = [*both_ways("1", "A B C D E"), Trip("1", "A B C D E", "07:20"), Trip("1", "A B C D E", "07:35")]


def _commutes(ids):
    return np.array([card.startswith("c") for card in ids], np.int8)


def _text(header, rows):
    return "".join(f"{line}\n" for line in (header, *(",".join(map(str, row)) for row in rows)))
