"""Write a made-up city: its records, layers and survey, and the truth that an analysis should find."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ..base import coding
from ..base.arrays import NO_TIME, UNKNOWN, Array, look_up
from ..base.job import Job
from ..base.partitions import Columns, concatenate, take
from ..model.calendar import service_day, weekday
from ..model.legs import DAY, HOUR
from ..model.network import Network
from ..model.settings import DEFAULTS, SAMPLE_FEED, SAMPLE_HOLIDAY, SAMPLE_INPUTS, SAMPLE_POSITIONS, SAMPLE_TAPS
from ..model.steptables import join_parts
from ..network.feeds.reading import Feed
from . import landuse, positions
from .feedtown import FeedTown
from .feedwriter import stop_table, write_feed
from .grid import build_grid
from .gridtown import GridTown
from .people import CARD_TYPES, NIGHT_SHIFT, PATTERNS, SENIOR, Pattern, People, draw_people, some_time_later
from .questionnaire import take_survey
from .town import Town
from .travel import Month, Travel

BLOCK_CARDS = 40_000
MONTHS = (("2025-05-01", "2025-06-03"), ("2025-07-01", "2025-07-26"))
TRUE_LOADS = "truth-loads.csv"
RIDER_FILES = ("records.csv", "stops.csv", "survey.csv", SAMPLE_FEED, "truth.parquet", TRUE_LOADS)
FILES = tuple(dict.fromkeys([*SAMPLE_INPUTS.values(), *RIDER_FILES]))
_RECORDS = {"card_id": "card", "card_type": "card_type", "mode": "mode", "route": "route"}
_RECORDS |= {"board_time": "time", "board_stop": "stop", "alight_time": "time", "alight_stop": "stop"}
_TAPS = {name: kind for name, kind in _RECORDS.items() if not name.startswith("alight")} | {"vehicle": "vehicle"}
_TRUTH = {"card_id": "card", "card_type": "card_type", "commuter": "flag", "pattern": "pattern", "days_a_week": "count"}
_TRUTH |= {"night_worker": "flag", "home_stop": "stop", "work_stop": "stop"}


def write_city(
    path_of: Callable[[str], Path],
    cards: int,
    seed: int,
    job: Job,
    patterns: Sequence[Pattern] = PATTERNS[:6],
    later: bool = False,
    feeds: Sequence[Feed] = (),
    position_seconds: int = 0,
) -> int:
    """Write `FILES`, a block of cards at a time, and return the number of record rows.

    With `feeds` the riders live on that network, and only `RIDER_FILES` are written. `later` gives the same city and
    riders two months on. With `position_seconds`, the buses report their positions that often, and their fare boxes'
    taps are written too.
    """
    rng = np.random.default_rng([seed, 0])
    days = np.arange(*MONTHS[later], dtype="datetime64[D]").astype(np.int64)
    month = Month(days, (weekday(days) < 5) & (days != np.datetime64(SAMPLE_HOLIDAY).astype(np.int64)))
    with job.stage("Laying out the town", 0.1):
        town: Town = FeedTown(feeds, month, rng, job) if feeds else _grid_town(path_of, cards, month, rng)
        network = town.network
        write_feed(path_of(SAMPLE_FEED), network, job)
    if feeds:
        stop_table(network).to_csv(path_of("stops.csv"), index=False)

    patterns = (*patterns, NIGHT_SHIFT)
    words = {
        "card_type": np.array(CARD_TYPES, object),
        "mode": np.array(["bus", "metro"], object),
        "route": network.lines.name,
        "stop": np.append(network.platforms.stop_id, "DEPOT"),
        "pattern": np.array([pattern.name for pattern in patterns], object),
    }
    starts = range(0, cards, BLOCK_CARDS)
    truths, blocks, taps = ([job.new_path(suffix) for _ in starts] for suffix in (".parquet", ".csv", ".csv"))

    def write_block(index: int) -> tuple[int, Array]:
        rng = np.random.default_rng([seed, 1, index])
        people = draw_people(min(BLOCK_CARDS, cards - starts[index]), town, patterns, rng)
        if later:
            rng = np.random.default_rng([seed, 2, index])
            people = some_time_later(people, town, rng)
        card_ids = _card_ids(starts[index], len(people) + 1)
        rides, stretches = Travel(town, patterns, month, rng).rides(people)
        truth = _truth(people, len(patterns) - 1, town.platform_of_place)
        if index == 0:
            counts = np.bincount(rides["person"], minlength=len(people))
            survey = take_survey(people, card_ids[:-1], truth["commuter"], counts, town, rng)
            survey.to_csv(path_of("survey.csv"), index=False)
        records = _as_exported(rides, people, network, rng)
        with job.connection() as connection:
            coding.write_decoded(connection, truths[index], truth, _TRUTH, words | {"card": card_ids})
            options = f"FORMAT csv, HEADER {not index}"
            coding.write_decoded(connection, blocks[index], records, _RECORDS, words | {"card": card_ids}, options)
            if position_seconds:
                own = words | {"card": card_ids, "vehicle": town.vehicles.names}
                coding.write_decoded(connection, taps[index], _as_tapped(records, rng), _TAPS, own, options)
        return len(records["route"]), _aboard(stretches, month, network)

    with job.stage("Making up the riders", 0.3 if position_seconds else 0.9):
        rows, aboard = map(sum, zip(*job.map(write_block, range(len(starts))), strict=True))
        _true_loads(aboard / month.is_working.sum(), network).to_csv(path_of(TRUE_LOADS), index=False)
    with job.stage("Writing the records", 0.1):
        _join(blocks, path_of("records.csv"), job)
    if position_seconds:
        of_days = [job.new_path(".csv") for _ in days]

        def write_day(index: int) -> None:
            rng = np.random.default_rng([seed, 3, index])
            positions.write_day(of_days[index], int(days[index]), town.vehicles, position_seconds, rng, job, not index)

        with job.stage("Writing the buses' positions", 0.9):
            job.map(write_day, range(len(days)))
            _join(of_days, path_of(SAMPLE_POSITIONS), job)
            _join(taps, path_of(SAMPLE_TAPS), job)
    join_parts(truths, path_of("truth.parquet"), job)
    return rows


def _grid_town(path_of: Callable[[str], Path], cards: int, month: Month, rng: np.random.Generator) -> GridTown:
    """Make up a town, and write its stops and layers."""
    grid = build_grid(cards, rng)
    land, prices = landuse.build_land_use(grid, rng)
    stops = grid.stop_table()
    stops = stops[stops.pop("exists")]
    stops.to_csv(path_of("stops.csv"), index=False)
    stops[stops["mode"] == "metro"].to_csv(path_of("stations.csv"), index=False)
    landuse.write_zones(path_of("zones.geojson"), grid, land, prices, rng)
    landuse.write_regions(path_of("regions.geojson"), grid)
    landuse.write_sales(path_of("house-sales.csv"), grid, land, prices, cards, rng)
    return GridTown(grid, land, month, rng)


def _aboard(stretches: Columns, month: Month, network: Network) -> Array:
    """Count the riders who leave each call on working days."""
    counts = np.isin(service_day(stretches["time"], DEFAULTS), month.days[month.is_working])
    first, last = stretches["first"][counts], stretches["last"][counts]
    around = network.pattern_of_call[first[last < first]]
    on, off = np.append(first, network.first_call[around]), np.append(last, network.last_call[around])
    return np.cumsum(np.bincount(on, minlength=len(network.calls)) - np.bincount(off, minlength=len(network.calls)))


def _true_loads(aboard: Array, network: Network) -> pd.DataFrame:
    ids, call = network.platforms.stop_id[network.calls.platform], np.flatnonzero(aboard)
    line = network.lines.name[network.patterns.line[network.pattern_of_call[call]]]
    loads = pd.DataFrame({"line": line, "from_stop": ids[call], "to_stop": ids[call + 1], "riders": aboard[call]})
    return loads.groupby(["line", "from_stop", "to_stop"], as_index=False).sum().round(3)


def _join(parts: Sequence[Path], path: Path, job: Job) -> None:
    with path.open("wb") as whole:
        for part in parts:
            job.check()
            with part.open("rb") as stream:
                shutil.copyfileobj(stream, whole, 1 << 20)
            part.unlink()


def _as_tapped(records: Columns, rng: np.random.Generator) -> Columns:
    """A fare box knows its bus and no stop. Most riders tap while the bus stands, and some once it has left."""
    on_bus, count = records["vehicle"] != UNKNOWN, len(records["vehicle"])
    late = np.where(rng.random(count) < 0.85, -rng.integers(0, records["dwell"] + 1), rng.integers(0, 13, count))
    time = records["board_time"] + late * (on_bus & (records["board_time"] != NO_TIME))
    return records | {"board_time": time, "board_stop": np.where(on_bus, UNKNOWN, records["board_stop"])}


def _card_ids(start: int, count: int) -> Array:
    """Distinct ten-digit ids, some with leading zeros. The last of a block is its staff card."""
    serial = np.append(np.arange(start, start + count - 1), 10**8 + start // BLOCK_CARDS)
    return np.char.zfill(((serial + 1) * 2_654_435_761 % 10**10).astype(str), 10).astype(object)


def _truth(people: People, night_shift: int, platform_of_place: Array) -> Columns:
    return {
        "card_id": np.arange(len(people)),
        "card_type": people.card_type,
        "commuter": (people.days_a_week >= 3) & (people.card_type != SENIOR),
        "pattern": people.pattern,
        "days_a_week": people.days_a_week,
        "night_worker": people.pattern == night_shift,
        "home_stop": platform_of_place[people.home],
        "work_stop": look_up(platform_of_place, people.work),
    }


def _as_exported(rides: Columns, people: People, network: Network, rng: np.random.Generator) -> Columns:
    """The rides in order of time, with the dirt of a real export."""
    count = len(rides["route"])

    def some(share: float) -> Array:
        return rng.choice(count, int(np.ceil(count * share)), replace=False)

    rides = rides | {"card_id": rides["person"], "card_type": people.card_type[rides["person"]]}
    rides["mode"] = network.lines.is_rail[rides["route"]].astype(np.int8)
    no_exit = some(0.004)
    rides["alight_stop"][no_exit], rides["alight_time"][no_exit] = UNKNOWN, NO_TIME
    rides["board_stop"][some(0.0003)] = len(network.platforms)
    doubled, turned_back, no_card, no_time, staff = (
        take(rides, some(share)) for share in (0.002, 0.001, 0.0003, 0.0002, 0.0005)
    )
    turned_back = take(turned_back, turned_back["sets_off"])
    turned_back["board_time"] -= 240
    turned_back |= {"alight_stop": turned_back["board_stop"], "alight_time": turned_back["board_time"] + 100}
    no_card["card_id"][:] = UNKNOWN
    no_time["board_time"][:] = NO_TIME
    # An inspector who boards every few minutes for a day.
    staff = take(staff, np.arange(60) % len(staff["route"]))
    staff["card_id"][:], staff["card_type"][:] = len(people), 0
    staff["board_time"] = rides["board_time"].min() // DAY * DAY + 5 * DAY + 7 * HOUR + np.arange(60) * 600
    staff["alight_time"] = np.where(staff["alight_stop"] == UNKNOWN, NO_TIME, staff["board_time"] + 400)
    records = concatenate([rides, doubled, turned_back, no_card, no_time, staff])
    tapped = np.where(records["board_time"] == NO_TIME, records["alight_time"], records["board_time"])
    return take(records, np.argsort(tapped, kind="stable"))
