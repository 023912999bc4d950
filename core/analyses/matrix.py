"""Long tables of zones: each zone's commuters by segment, and the home-to-work matrix. Withheld rows are left out."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..base.arrays import Array
from ..model.table import Table
from .homes_and_workplaces import HomesAndJobs
from .withholding import Counts


def zone_segments(counted: HomesAndJobs, sizes: Counts, beside: Sequence[Counts]) -> tuple[Table, list[Counts]]:
    segments, zones = len(sizes.cards), len(counted.zones)
    released = [
        place.divide(place.cell_of * segments + sizes.cell_of, (zones + 1) * segments, [sizes, *beside])
        for place in (counted.homes, counted.jobs)
    ]
    zone, segment = np.divmod(np.arange(zones * segments), segments)
    homes, jobs = (counts.published()[: len(zone)] for counts in released)
    rows = pd.DataFrame(
        {"zone_id": counted.zones.ids[zone], "segment": segment + 1, "residents": homes, "workers": jobs}
    )
    note = (
        f"Counts that are 0 or withheld are left empty. Withheld in all: {released[0].withheld():,} homes and "
        f"{released[1].withheld():,} workplaces."
    )
    rows = rows.dropna(subset=["residents", "workers"], how="all").reset_index(drop=True)
    return Table("zone_segments", "Each zone's commuters by segment", rows, note), released


def home_work_matrix(
    counted: HomesAndJobs, sizes: Counts | None, beside: Sequence[Counts]
) -> tuple[Table, list[Counts]]:
    """Segment 0 is everyone."""
    home, work, ids = counted.homes.cell_of, counted.jobs.cell_of, counted.zones.ids
    pair = home * (len(ids) + 1) + work
    released = [counted.homes.divide(pair, beside=[counted.jobs, *beside])]
    segments: list[Array] = [np.zeros(len(home), int)]
    if sizes:
        released.append(
            released[0].divide(
                pair * len(sizes.cards) + sizes.cell_of, beside=[sizes, counted.homes, counted.jobs, *beside]
            )
        )
        segments.append(sizes.cell_of + 1)
    frames = []
    for counts, segment in zip(released, segments, strict=True):
        member = counts.member()
        cells = np.flatnonzero(counts.shown & (np.maximum(home[member], work[member]) < len(ids)))
        member = member[cells]
        columns = {"segment": segment[member], "home_zone": ids[home[member]], "work_zone": ids[work[member]]}
        frames.append(pd.DataFrame(columns | {"commuters": counts.cards[cells]}))
    shown = int(frames[0]["commuters"].sum())
    note = (
        f"Segment 0 is everyone, and shows {shown:,} commuters ({shown / max(len(home), 1):.0%}). The other "
        f"{len(home) - shown:,} are in withheld cells or outside the zones, and their rows are left out."
    )
    rows = pd.concat(frames).sort_values("segment", kind="stable", ignore_index=True)
    return Table("matrix", "Home-to-work matrix", rows, note), released
