"""Write a made-up city: its records, layers and survey, and the truth that an analysis should find."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from ..base import coding
from ..base.arrays import NO_TIME, UNKNOWN, Array
from ..base.job import Job
from ..base.partitions import Columns, concatenate, take
from ..model.calendar import weekday
from ..model.legs import DAY, HOUR
from ..model.settings import SAMPLE_HOLIDAY, SAMPLE_INPUTS
from ..model.steptables import join_parts
from . import landuse
from .network import METRO, Network, build_network
from .people import CARD_TYPES, NIGHT_SHIFT, PATTERNS, SENIOR, Pattern, People, draw_people, some_time_later
from .questionnaire import take_survey
from .travel import Month, Travel

BLOCK_CARDS = 40_000
MONTHS = (("2025-05-01", "2025-06-03"), ("2025-07-01", "2025-07-26"))
FILES = (*SAMPLE_INPUTS.values(), "truth.parquet")
_RECORDS = {"card_id": "card", "card_type": "card_type", "mode": "mode", "route": "route"}
_RECORDS |= {"board_time": "time", "board_stop": "stop", "alight_time": "time", "alight_stop": "stop"}
_TRUTH = {"card_id": "card", "card_type": "card_type", "commuter": "flag", "pattern": "pattern", "days_a_week": "count"}
_TRUTH |= {"night_worker": "flag", "home_stop": "stop", "work_stop": "stop"}


def write_city(
    path_of: Callable[[str], Path],
    cards: int,
    seed: int,
    job: Job,
    patterns: Sequence[Pattern] = PATTERNS[:6],
    later: bool = False,
) -> int:
    """Write `FILES`, a block of cards at a time, and return the number of record rows.

    `later` gives the same city and riders two months on.
    """
    rng = np.random.default_rng([seed, 0])
    network = build_network(cards, rng)
    land = landuse.build_land_use(network, rng)
    stops = network.stop_table()
    stops.to_csv(path_of("stops.csv"), index=False)
    stops[stops["mode"] == "metro"].to_csv(path_of("stations.csv"), index=False)
    landuse.write_zones(path_of("zones.geojson"), network, land, rng)
    landuse.write_regions(path_of("regions.geojson"), network)
    landuse.write_sales(path_of("house-sales.csv"), network, land, cards, rng)

    days = np.arange(*MONTHS[later], dtype="datetime64[D]").astype(np.int64)
    month = Month(days, (weekday(days) < 5) & (days != np.datetime64(SAMPLE_HOLIDAY).astype(np.int64)))
    patterns = (*patterns, NIGHT_SHIFT)
    words = {
        "card_type": np.array(CARD_TYPES, object),
        "mode": np.array(["bus", "metro"], object),
        "route": network.route_names(),
        "stop": np.append(network.stop_ids(), "DEPOT"),
        "pattern": np.array([pattern.name for pattern in patterns], object),
    }
    starts = range(0, cards, BLOCK_CARDS)
    truths, blocks = ([job.new_path(suffix) for _ in starts] for suffix in (".parquet", ".csv"))

    def write_block(index: int) -> int:
        rng = np.random.default_rng([seed, 1, index])
        people = draw_people(min(BLOCK_CARDS, cards - starts[index]), network, land, patterns, rng)
        if later:
            rng = np.random.default_rng([seed, 2, index])
            people = some_time_later(people, network, land, rng)
        card_ids = _card_ids(starts[index], len(people) + 1)
        rides = Travel(network, land, patterns, month, rng).rides(people)
        truth = _truth(people, len(patterns) - 1)
        if index == 0:
            counts = np.bincount(rides["person"], minlength=len(people))
            survey = take_survey(people, card_ids[:-1], truth["commuter"], counts, network, rng)
            survey.to_csv(path_of("survey.csv"), index=False)
        records = _as_exported(rides, people, network, rng)
        with job.connection() as connection:
            coding.write_decoded(connection, truths[index], truth, _TRUTH, words | {"card": card_ids})
            options = f"FORMAT csv, HEADER {not index}"
            coding.write_decoded(connection, blocks[index], records, _RECORDS, words | {"card": card_ids}, options)
        return len(records["route"])

    with job.stage("Making up the riders", 0.9):
        rows = sum(job.map(write_block, range(len(starts))))
    with job.stage("Writing the records", 0.9), path_of("records.csv").open("wb") as records:
        for block in blocks:
            job.check()
            with block.open("rb") as part:
                shutil.copyfileobj(part, records, 1 << 20)
            block.unlink()
    join_parts(truths, path_of("truth.parquet"), job)
    return rows


def _card_ids(start: int, count: int) -> Array:
    """Distinct ten-digit ids, some with leading zeros. The last of a block is its staff card."""
    serial = np.append(np.arange(start, start + count - 1), 10**8 + start // BLOCK_CARDS)
    return np.char.zfill(((serial + 1) * 2_654_435_761 % 10**10).astype(str), 10).astype(object)


def _truth(people: People, night_shift: int) -> Columns:
    return {
        "card_id": np.arange(len(people)),
        "card_type": people.card_type,
        "commuter": (people.days_a_week >= 3) & (people.card_type != SENIOR),
        "pattern": people.pattern,
        "days_a_week": people.days_a_week,
        "night_worker": people.pattern == night_shift,
        "home_stop": 3 * people.home,
        "work_stop": np.where(people.work == UNKNOWN, UNKNOWN, 3 * people.work),
    }


def _as_exported(rides: Columns, people: People, network: Network, rng: np.random.Generator) -> Columns:
    """The rides in order of time, with the dirt of a real export."""
    count = len(rides["route"])

    def some(share: float) -> Array:
        return rng.choice(count, int(np.ceil(count * share)), replace=False)

    rides = rides | {"card_id": rides["person"], "card_type": people.card_type[rides["person"]]}
    rides["mode"] = (rides["route"] % 3 == METRO).astype(np.int8)
    no_exit = some(0.004)
    rides["alight_stop"][no_exit], rides["alight_time"][no_exit] = UNKNOWN, NO_TIME
    rides["board_stop"][some(0.0003)] = 3 * len(network.row)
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
