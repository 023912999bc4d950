"""A table or layer that may be handed on, and the readable name of every published column."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..base.arrays import Array


@dataclass(frozen=True)
class Table:
    """`note` says what it shows and what it leaves out. A layer also has a shapely geometry a row."""

    name: str
    title: str
    rows: pd.DataFrame
    note: str = ""
    geometry: Array | None = None
    geometry_type: str = ""
    crs: str = ""


LABELS = {
    "zone_id": "Zone",
    "zone_name": "Zone name",
    "area_km2": "Area (km²)",
    "residents": "Resident commuters",
    "workers": "Commuters working here",
    "residents_km2": "Resident commuters per km²",
    "workers_km2": "Commuters working here per km²",
    "balance_km2": "Workers less residents per km²",
    "commute_km": "Mean commute (km)",
    "segment": "Segment",
    "segment_name": "Segment name",
    "rank": "Rank",
    "commuters": "Commuters",
    "distance_km": "Mean straight distance (km)",
    "home_name": "Home end",
    "work_name": "Work end",
    "region_id": "Region",
    "region_name": "Region name",
    "resident_share": "Share of homes",
    "worker_share": "Share of workplaces",
    "n_day": "Days (n_day)",
    "n_trip": "Journeys (n_trip)",
    "n_route": "On usual routes (n_route)",
    "n_symmetry": "Mirrored days (n_symmetry)",
    "e_time": "Entropy of time (e_time)",
    "e_place": "Entropy of place (e_place)",
    "daily_journeys": "Journeys a day",
    "first_spread": "Spread of first (min)",
    "last_spread": "Spread of last (min)",
    "commute_minutes": "Mean time on transit (min)",
    "student_share": "Students in it",
    "share_of_students": "Share of all student commuters",
    "departure_rate": "Departures per 100 commuters",
    "k": "Segments (K)",
    "stability": "Stability (adjusted Rand index)",
    "f1_low": "F1, from",
    "f1_high": "F1, to",
    "auc": "AUC",
    "auc_low": "AUC, from",
    "auc_high": "AUC, to",
    "f1_gap": "F1 less LightGBM's",
    "f1_gap_low": "Gap, from",
    "f1_gap_high": "Gap, to",
    "gain_share": "Share of LightGBM's gain",
    "f1_loss": "F1 lost when shuffled",
    "price": "Mean housing price",
    "population_km2": "People per km²",
    "stations_km2": "Stations per km²",
    "zone_class": "Class",
    "population_share": "Share of the population",
    "jobs_per_resident": "Jobs for each resident",
    "local_share": "Share who work where they live",
    "boardings": "Boardings a day",
    "other_riders": "By other riders",
    "transfers": "Transfers a day",
    "hours_saved": "Hours saved a day",
    "hour_from": "Best hour begins",
    "hour_riders": "Riders in that hour",
    "half_hour_riders": "Riders in it",
    "minutes_now": "Now (min)",
    "minutes_direct": "Direct (min)",
    "transfer_share": "Share who transfer",
    "timed_share": "Share with an exit time",
    "undetermined": "By undetermined cards",
    "attendance_share": "Share who come in",
    "noise_share": "Share from noise alone",
    "stop_id": "Stop",
    "stop_name": "Stop name",
    "stop_group": "Stop group",
    "group_name": "Stop group name",
    "group_size": "Stops in the group",
}


def label(column: str) -> str:
    return LABELS.get(column, column.replace("_", " ").capitalize())


def is_share(column: str) -> bool:
    """Shares are stored from 0 to 1, and shown as percentages."""
    return "share" in column.split("_")


def clock(minutes: Array) -> Array:
    """Minutes after midnight as HH:MM; None where unknown."""
    whole = np.round(np.nan_to_num(minutes)).astype(int) % 1440
    text = pd.Series(whole // 60).astype(str).str.zfill(2) + ":" + pd.Series(whole % 60).astype(str).str.zfill(2)
    return np.where(np.isfinite(minutes), text.to_numpy(object), None)
