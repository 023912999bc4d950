"""Choose the field of the stop table that holds what the records call a stop."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...base import geodesy
from ...base.arrays import Array
from ...base.errors import InputError
from ...base.messages import Message, say
from .hops import Fit, Hops
from .stoptable import StopTable

# Numbered stops match any numbered field in part, so every field that matches this share of the best one is weighed.
RIVAL_SHARE = 0.7
# A field matches clearly better than another only if it leads by this share of the records' uses of stops.
CLEAR_LEAD = 0.03
SAME_PLACE_METRES = 800


@dataclass(frozen=True)
class Reading:
    """One choice of id fields, with how many uses of stops it matches and where it puts each of the records' stops."""

    fields: list[str]
    matched: int
    points: Array

    def __str__(self) -> str:
        return " + ".join(self.fields)


def choose_field(table: StopTable, uses: pd.Series, hops: Hops | None = None) -> tuple[list[str], int, Message]:
    """Choose the fields that hold the records' stop ids. Return them, how many `uses` they match, and the reason.

    `uses` counts the rows that name each stop, and `hops` must number the stops in its order.
    """
    readings = [_reading(table, fields, uses, loosely=False) for fields in table.id_choices()]
    if max(reading.matched for reading in readings) <= 0.9 * uses.sum():
        readings = [_reading(table, fields, uses, loosely=True) for fields in table.id_choices()]
    most = max(reading.matched for reading in readings)
    # Of those that match about as well, the likelier name comes first.
    best = next(reading for reading in readings if reading.matched >= most - CLEAR_LEAD * uses.sum())
    reason = say("It matches {share:.0%} of the stops named in the records.", share=best.matched / max(uses.sum(), 1))
    if hops is None or not most:
        return best.fields, best.matched, reason

    fit = Fit.of(hops, best.points)
    for rival in readings:
        apart = geodesy.metres_between(best.points, rival.points) > SAME_PLACE_METRES
        if rival.matched < RIVAL_SHARE * most or uses[apart].sum() <= 0.1 * uses.sum():
            continue
        rival_fit = Fit.of(hops, rival.points)
        if rival_fit.beats(fit) and not fit.beats(rival_fit):
            reason = say(
                "{other} matches too, but only this field puts the stops where riders' distances and times fit.",
                other=str(best),
            )
            best, fit = rival, rival_fit
        elif not fit.beats(rival_fit) and abs(rival.matched - best.matched) <= CLEAR_LEAD * uses.sum():
            raise InputError(
                f"The fields {best} and {rival} of {table.source} both match the records' stops, and put them in "
                "different places. Give the right one as STOP_ID_FIELD."
            )
    numbers = pd.to_numeric(table.ids(best.fields), errors="coerce")
    if not table.id_fields and fit.is_scrambled(by_row_number=bool(numbers.diff().eq(1).mean() > 0.9)):
        raise InputError(
            f"The field {best} of {table.source} matches the records' stops, but cannot mean the same ones: riders would "
            "go all over the city, and long rides take no longer than short ones. It may be only a row number. Give the "
            "stop table that belongs to these records, or confirm the field as STOP_ID_FIELD."
        )
    return best.fields, best.matched, reason


def loose(name: str) -> str:
    """A name without what differs between lists of the same stops: case, accents, spacing, a final "station"."""
    letters = "".join(char for char in unicodedata.normalize("NFKD", name) if not "\u0300" <= char <= "\u036f")
    return re.sub(r"(?<=.)(站| station)$", "", " ".join(letters.casefold().split()))


def find_ids(names: pd.Series, ids: pd.Index, loosely: bool = True) -> pd.Series:
    """The id that each name spells exactly, or else loosely where only one does."""
    exact = names.where(names.isin(ids))
    if exact.notna().all() or not loosely:
        return exact
    by_loose = pd.Series(ids, ids.map(loose), dtype=object)
    return exact.where(exact.notna(), names.map(loose).map(by_loose[~by_loose.index.duplicated(keep=False)]))


def _reading(table: StopTable, fields: list[str], uses: pd.Series, loosely: bool) -> Reading:
    ids = table.ids(fields)
    first_row = pd.Series(ids.index, ids.to_numpy())[~ids.duplicated().to_numpy()]
    row = find_ids(uses.index.to_series().astype(object), first_row.index, loosely).map(first_row)
    lon, lat = (np.append(axis, np.nan)[row.fillna(-1).to_numpy(int)] for axis in table.positions())
    return Reading(fields, int(uses[row.notna()].sum()), geodesy.positions(lon, lat))
