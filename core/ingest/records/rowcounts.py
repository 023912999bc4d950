"""What must be known of all records before any one card can be cleaned. It is counted as they are read."""

import threading
from collections import defaultdict

import numpy as np
import pandas as pd

from ...base.arrays import NO_TIME, Array
from ...base.partitions import Columns
from ...base.texts import Texts, Vocabulary
from ...base.totals import Totals
from ...model.legs import DAY, HOUR, OPTIONAL, Kind
from ..text.delimited import tidy_ids
from .times import EARLIEST

VOCABULARIES = {"board_stop": "stop", "alight_stop": "stop", "route": "route", "mode": "mode", "card_type": "card_type"}
VOCABULARIES |= {name: name for name in OPTIONAL}
# In millionths of a degree.
COORDINATES, NO_DEGREES = ("board_lat", "board_lon", "alight_lat", "alight_lon"), 2**31 - 1
CELL, CELLS = 1000, 400_000


class RowCounts:
    """Counts the rows by hour, stop, line, mode and card type as the export is read.

    Blocks can be added from any thread. Their text columns must hold the codes of `vocabularies`.
    """

    def __init__(self) -> None:
        self.vocabularies = {name: Vocabulary(tidy_ids) for name in VOCABULARIES.values()}
        self.rows = self.malformed = self.untimed = 0
        self.whole_hours = True
        self._counts: dict[str, Array] = defaultdict(lambda: np.zeros(0, np.int64))
        self._offsets, self._offset_days = Vocabulary(), Totals()
        self._cells = Totals("lon", "lat")
        self._lock = threading.Lock()

    def add(self, block: Columns) -> None:
        kind, time = block["kind"], block["board_time"]
        travel, timed = kind < Kind.NO_TRAVEL, time != NO_TIME
        self._count("hours", (time[travel & timed & (kind != Kind.EXIT)] - EARLIEST) // HOUR)
        for name in block.keys() & VOCABULARIES:
            self._count(VOCABULARIES[name], block[name][travel])
        for end in ("board", "alight"):
            if f"{end}_lat" in block:
                self._add_places(*(block[f"{end}_{name}"] for name in ("stop", "lon", "lat")))
        with self._lock:
            self.rows += len(kind)
            self.malformed += int(np.count_nonzero(kind == Kind.UNREADABLE))
            self.untimed += int(np.count_nonzero(travel & ~timed))
            self.whole_hours = self.whole_hours and not np.any(time[travel & timed] % HOUR)

    def add_offsets(self, offsets: Texts, time: Array) -> None:
        """Record which UTC offsets occur on which days, for times that are taken as local as they are written."""
        key = self._offsets.code(offsets).astype(np.int64) << 32 | (np.maximum(time, EARLIEST) - EARLIEST) // DAY
        self._offset_days.add_without_cards(key)

    def has_mixed_offsets(self) -> bool:
        """Return whether the UTC offsets vary more than summer time explains, so that some times cannot be local."""
        keys = self._offset_days.table().index.to_numpy()
        digits = pd.Series(self._offsets.words()[keys >> 32], dtype=object).replace({"Z": "+00", "UTC": "+00"})
        offsets = pd.DataFrame({"hours": digits.str[:3], "day": keys & 0xFFFFFFFF})
        days = offsets[digits != ""].astype(int).drop_duplicates()
        hours = days["hours"].unique()
        return len(hours) > 1 and (0 in hours or np.ptp(hours) > 1 or days["day"].duplicated().sum() > 2)

    def uses(self, vocabulary: str) -> pd.Series:
        """How many rows of travel hold each stop, route, mode or card type."""
        words = self.vocabularies[vocabulary].words()
        uses = pd.Series(self._grown(vocabulary, len(words))[: len(words)], pd.Index(words, object)).drop("")
        return uses[uses > 0].sort_index()

    def boardings(self) -> pd.Series:
        """Return the number of boardings in each hour since 1970 that has any."""
        hours = np.flatnonzero(self._counts["hours"])
        return pd.Series(self._counts["hours"][hours], hours + EARLIEST // HOUR)

    def located(self) -> pd.DataFrame:
        """Return each stop's longitude and latitude from the records' own coordinates.

        It is the mean of the fixes in the stop's commonest cell of about 100 m, so stray fixes cannot move it.
        """
        cells = self._cells.table().sort_values("rows", ascending=False, kind="stable")
        cells.index = pd.Index(self.vocabularies["stop"].words()[cells.index.to_numpy() // CELLS**2], object)
        cells = cells[~cells.index.duplicated()]
        return cells[["lon", "lat"]].div(cells["rows"] * 1e6, axis=0)

    def _add_places(self, stop: Array, lon: Array, lat: Array) -> None:
        placed = lat != NO_DEGREES
        stop, lon, lat = stop[placed].astype(np.int64), lon[placed], lat[placed]
        row, column = ((degrees / CELL).astype(np.int64) + CELLS // 2 for degrees in (lat, lon))
        self._cells.add_without_cards((stop * CELLS + row) * CELLS + column, lon, lat)

    def _count(self, topic: str, codes: Array) -> None:
        if not len(codes):
            return
        low = int(codes.min())
        counts = np.bincount(codes - low)
        with self._lock:
            self._grown(topic, low + len(counts))[low : low + len(counts)] += counts

    def _grown(self, topic: str, size: int) -> Array:
        if (short := size - len(self._counts[topic])) > 0:
            self._counts[topic] = np.pad(self._counts[topic], (0, short + 1000))
        return self._counts[topic]
