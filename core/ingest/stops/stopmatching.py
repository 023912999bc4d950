"""Find, in the user's stops, each stop that the records name."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...base import datums, geodesy, grid
from ...base.arrays import UNKNOWN
from ...base.errors import InputError
from ...base.job import Job
from ...base.messages import say
from ...model.settings import Settings
from ...model.stops import Stops, stops_from
from ..records.formats import Layout
from ..text.delimited import BLANKS
from .hops import Hops, misplaced_stops
from .stopfields import choose_field, find_ids, loose
from .stoptable import StopTable, without_strays

SUGGESTIONS = 200
LOST_ZEROS_SHARE = 0.002


@dataclass(frozen=True)
class MatchedStops:
    """The stops of a dataset, and the records' stops that have no position.

    `code_of` maps each spelling in the records to a stop's code.
    """

    stops: Stops
    code_of: pd.Series
    unmatched: pd.DataFrame


def match_stops(
    uses: pd.Series,
    hops: Hops,
    table: StopTable | None,
    located: pd.DataFrame,
    layout: Layout,
    settings: Settings,
    job: Job,
) -> MatchedStops:
    """Match each stop that the records name to the stop table, or else place it by the records' own coordinates.

    `uses` counts the rows that name each stop, and `hops` numbers the stops in its order. `located` holds the `lon` and
    `lat` that the records give.
    """
    named = uses.index.to_series().astype(object)
    known = pd.DataFrame(columns=["name", "lon", "lat", "given", "stop"])
    id_fields: Sequence[str] = ()
    if table:
        id_fields, _, reason = choose_field(table, uses, hops)
        if not table.id_fields and len(uses):
            question = say("The stop ids in {source}", source=table.source)
            job.guess(question, " + ".join(id_fields), reason, "STOP_ID_FIELD")
        known = table.by_id(id_fields, settings, job)
    found = find_ids(named, known.index).map(known["stop"]).where(lambda stop: stop.isin(known.index))
    own = named[found.isna() & ~named.isin(BLANKS)]

    lon, lat = grid.cell_centres(own, settings.grid_metres)
    is_cell = np.isfinite(lon)
    lon, lat = (
        np.where(is_cell, at, located[axis].reindex(own).to_numpy(float)) for at, axis in ((lon, "lon"), (lat, "lat"))
    )
    lon, lat = without_strays(*datums.to_wgs84(lon, lat, layout.datum))
    labels = np.where(is_cell, grid.coordinate_names(lon, lat), own)
    extra = pd.DataFrame({"name": labels, "lon": lon, "lat": lat, "given": ""}, own.to_numpy())

    filled = [part for part in (known[known["stop"] == known.index], extra) if len(part)]
    rows = pd.concat(filled or [extra]).sort_index()
    rows = rows[~rows.index.duplicated()]
    code = pd.Series(np.arange(len(rows)), rows.index)
    code_of = found.where(found.notna(), own).map(code).dropna().astype(np.int32)
    _unplace_strays(rows, hops.recoded(code_of.reindex(uses.index, fill_value=UNKNOWN).to_numpy()), job)
    stops = stops_from(rows, settings)

    missing = uses[own[np.isnan(lon) & ~is_cell]].sort_index().sort_values(ascending=False, kind="stable")
    if table:
        _refuse_lost_zeros(missing, known.index.difference(found.dropna()), uses.sum(), table.source)
    if not stops.is_placed[code_of].any() and (len(missing) or not table or not layout.stops_optional):
        raise _no_match(table, id_fields, known, missing)
    if len(missing):
        job.note(
            "Stops that the records name and that have no position: {count:,}, used {uses:,} times. Their legs are "
            "kept, as unknown places. The list of unmatched stops gives the nearest spellings.",
            count=len(missing),
            uses=missing.sum(),
        )
    unmatched = pd.DataFrame({"stop": missing.index, "rows": missing.to_numpy()})
    unmatched["nearest_spelling"] = _nearest_spellings(list(missing.index), list(known.index), job)
    return MatchedStops(stops, code_of, unmatched)


def _unplace_strays(rows: pd.DataFrame, hops: Hops, job: Job) -> None:
    """Clear the coordinates of stops that no ride could reach, in place, and leave a note."""
    lon, lat = (np.append(rows[axis].to_numpy(float), np.nan) for axis in ("lon", "lat"))
    if np.isnan(lon).all() or not (stray := misplaced_stops(geodesy.positions(lon, lat), hops)[:-1]).any():
        return
    rows.loc[stray, ["lon", "lat"]] = np.nan
    # Grid cells are not named in the note, since their ids would show where somebody boarded.
    named = [stop for stop in rows.index[stray] if not stop.startswith("@")]
    job.note(
        "Stops that lie where no ride could reach them: {count:,}{examples}. They count as unknown places. "
        "Correct their coordinates to map their riders.",
        count=stray.sum(),
        examples=say(", such as {stops}", stops=", ".join(named[:5])) if named else "",
    )


def _nearest_spellings(names: list[str], ids: list[str], job: Job) -> list[str]:
    def unpadded(text: str) -> str:
        return re.sub(r"(?<!\d)0+(?=\d)", "", loose(text))

    by_key = {unpadded(stop_id): stop_id for stop_id in ids} if names else {}
    # Comparing every pair is slow, so with many stops only the busiest unmatched ones get that search.
    searched = max(10, min(SUGGESTIONS, 300_000 // max(len(ids), 1)))
    nearest = []
    for rank, name in enumerate(map(unpadded, names)):
        job.check()
        close = [name] if name in by_key or rank >= searched else difflib.get_close_matches(name, by_key, 1, 0.5)
        nearest.append(by_key.get(close[0], "") if close else "")
    return nearest


def _refuse_lost_zeros(missing: pd.Series, unused: pd.Index, uses: int, source: str) -> None:
    """Raise an error if many stop ids fail to match only because their leading zeros were lost.

    Ids without such zeros still match, so the run would otherwise go on with only part of the city.
    """
    named, unused = missing.index.astype(str), unused.astype(str)
    lost_in_table, lost_in_records = named.str.lstrip("0").isin(unused), named.isin(unused.str.lstrip("0"))
    for lost, where in ((lost_in_table, source), (lost_in_records, "the records")):
        if lost.sum() > len(missing) / 2 and missing[lost].sum() > LOST_ZEROS_SHARE * uses:
            raise InputError(
                f"Stop ids in {where} match only with leading zeros, which a spreadsheet drops ({lost.sum():,} of them). "
                "Export them again with the ids as text."
            )


def _no_match(table: StopTable | None, id_fields: Sequence[str], known: pd.DataFrame, missing: pd.Series) -> InputError:
    if not table:
        return InputError(
            "The records hold no usable coordinates. Check that latitude and longitude are not swapped, or give STOPS."
        )
    if missing.empty:
        return InputError("No record names a stop. Check the boarding stop column.")
    # The records' values are not quoted: a column that was mapped wrongly may hold card ids.
    shapes = dict.fromkeys(re.sub(r"\d", "9", re.sub(r"[^\W\d]", "x", name[:30])) for name in missing.index[:3])
    return InputError(
        f"None of the {len(missing):,} stops in the records is in {table.source}. Its field {' + '.join(id_fields)} "
        f"holds ids such as {', '.join(known.index[:3]) or 'none with a position'}, and the records' are shaped like "
        f"{', '.join(shapes)}. Give the field that holds the records' ids as STOP_ID_FIELD, or the right stop layer."
    )
