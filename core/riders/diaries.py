"""A few cards' months, laid out so that a verdict can be checked by eye (the paper's Figure 1). All of it is private."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import shapely

from ..base.arrays import NO_TIME, look_up, shuffle_key
from ..base.errors import InputError
from ..base.job import Job
from ..base.partitions import Columns, Parts, concatenate, take
from ..ingest.text.delimited import tidy_ids
from ..model.calendar import service_day
from ..model.colours import PURPOSE_COLOURS
from ..model.dataset import Dataset
from ..model.legs import DAY, HOUR, Cards, Legs
from ..model.maps import Band, Theme, theme_of
from ..model.table import Table
from .commutes import HOME, WORK, true_ends
from .journeys import chain_journeys
from .workdays import working_journeys

# A sampled non-commuter travels at least this often, since a card with one ride leaves nothing to check.
SAMPLED_DAYS = 3
PURPOSES = {(HOME, WORK): "Home to work", (WORK, HOME): "Work to home"}
OTHER = "Other"


@dataclass(frozen=True)
class Diary:
    """One card's travel: `card` is its row of the table of cards, and `legs` has a row for each of its legs."""

    card: dict[str, Any]
    legs: pd.DataFrame


def choose_diaries(
    cards: Parts[Columns],
    legs: Parts[tuple[Cards, Legs]],
    dataset: Dataset,
    count: int,
    job: Job,
    card_ids: Sequence[str] = (),
) -> list[Diary]:
    """Return the diaries of the given cards, or else of a seeded sample that alternates commuters and other riders."""
    wanted = pd.Index(tidy_ids(card_ids), dtype=object).unique()

    def candidates(index: int) -> Columns:
        part = cards.read(index)
        is_candidate = wanted.get_indexer(part["card_id"]) >= 0 if len(wanted) else part["n_day"] >= SAMPLED_DAYS
        rows = np.flatnonzero(is_candidate)
        key = shuffle_key(part["card_id"][rows], dataset.settings.seed)
        order = np.argsort(key)
        if not len(wanted):
            commutes = part["commuter"][rows[order]] == 1
            order = np.append(order[commutes][:count], order[~commutes][:count])
        return take(part, rows[order]) | {"key": key[order], "part": np.full(len(order), index)}

    found = pd.DataFrame(concatenate(job.map(candidates, range(cards.count)))).sort_values("key")
    if len(found) < len(wanted):
        raise InputError(
            f"{len(wanted) - len(found)} of the {len(wanted)} cards asked for have no journey on a working day. "
            "Check the ids, with their leading zeros."
        )
    found = found.assign(other=found["commuter"] != 1)
    found = found.assign(turn=found.groupby("other").cumcount()).sort_values(["turn", "other"])
    chosen = found[: len(wanted) or count].to_dict("records")
    return job.map(lambda card: _diary(card, *legs.read(card["part"]), dataset), chosen)


def diary_layer(diaries: Sequence[Diary], dataset: Dataset) -> Table:
    rows = pd.concat([diary.legs.assign(picture=number) for number, diary in enumerate(diaries, 1)], ignore_index=True)
    xy = np.vstack([dataset.stops.xy, [np.nan, np.nan]])
    ends = np.stack([xy[rows.pop("from")], xy[rows.pop("to")]], axis=1)
    lines = np.where(np.isfinite(ends).all(axis=(1, 2)), shapely.linestrings(np.nan_to_num(ends)), None)
    rows = rows.drop(columns=["day", "board_hour", "alight_hour"])
    note = "A line for each leg whose ends are known."
    return Table("card_legs", "Sample cards' legs", rows, note, lines, "LineString", dataset.stops.plane.crs)


def _diary(card: dict[str, Any], cards: Cards, legs: Legs, dataset: Dataset) -> Diary:
    own = legs.take(legs.card == np.flatnonzero(cards.card_id == card["card_id"])[0])
    journeys = chain_journeys(own, dataset)
    journeys = replace(journeys, card=np.zeros_like(journeys.card))
    home, work, night_worker = (np.array([card[name]]) for name in ("home_stop", "work_stop", "night_worker"))
    ends = true_ends(journeys, working_journeys(journeys, dataset), home, work, night_worker, dataset)
    purpose = [PURPOSES.get(pair, OTHER) for pair in zip(*(end.tolist() for end in ends), strict=True)]
    day = service_day(np.repeat(journeys.depart_time, journeys.legs), dataset.settings)
    timed = own.alight_time != NO_TIME
    alighted = np.where(timed, own.alight_time, 0).astype("datetime64[s]").astype(str)
    columns = {
        "card_id": card["card_id"],
        "journey": np.repeat(np.arange(1, len(journeys) + 1), journeys.legs),
        "purpose": np.repeat(purpose, journeys.legs),
        "route": look_up(dataset.vocabulary("route"), own.route, None),
        "board_time": own.board_time.astype("datetime64[s]").astype(str),
        "board_stop": look_up(dataset.stops.name, own.board_stop, None),
        "alight_time": np.where(timed, alighted, None),
        "alight_stop": look_up(dataset.stops.name, own.alight_stop, None),
        "inferred": own.inferred > 0,
        "day": day,
        "board_hour": (own.board_time - day.astype(np.int64) * DAY) / HOUR,
        "alight_hour": np.where(timed, (own.alight_time - day.astype(np.int64) * DAY) / HOUR, np.nan),
        "from": own.board_stop,
        "to": own.alight_stop,
    }
    return Diary(card, pd.DataFrame(columns))


def diary_theme(layer: Table) -> Theme:
    bands = [Band(purpose, colour, 0, 0, 0.6, purpose) for purpose, colour in PURPOSE_COLOURS.items()]
    return theme_of(layer, layer.name, layer.title, "purpose", "journey", bands, note="")
