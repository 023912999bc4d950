"""Every setting, with its step, default and limits. Nothing heavy is imported, so QGIS can list them at once."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any

from ..base.errors import InputError

DATUMS = ("wgs84", "gcj02", "bd09")
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")

SAMPLE_HOLIDAY = "2025-05-01"
SAMPLE_INPUTS = {
    "RECORDS": "records.csv",
    "STOPS": "stops.csv",
    "ZONES": "zones.geojson",
    "REGIONS": "regions.geojson",
    "SALES": "house-sales.csv",
    "STATIONS": "stations.csv",
    "SURVEY": "survey.csv",
}
SAMPLE_CARDS, MIN_SAMPLE_CARDS, MAX_SAMPLE_CARDS = 30_000, 200, 15_000_000


def _setting(step: str, default: Any, *limits: float) -> Any:
    return field(default=default, metadata={"step": step, "limits": limits})


@dataclass(frozen=True)
class Settings:
    group_metres: float = _setting("stops", 300.0, 0, 2000)
    group_span_metres: float = _setting("stops", 800.0, 0, 10_000)

    grid_metres: float = _setting("records", 100.0, 10, 2000)
    time_zone: str = _setting("records", "")
    times_in_utc: bool = _setting("records", False)
    utc_modes: str = _setting("records", "")
    service_dates: str = _setting("records", "")
    check_records: bool = _setting("records", True)
    repeat_seconds: int = _setting("records", 60, 0, 3600)
    max_daily_legs: int = _setting("records", 40, 1, 10_000)
    max_ride_hours: float = _setting("records", 4.0, 0.1, 24)
    max_unreadable_percent: float = _setting("records", 5.0, 0, 100)
    day_start_hour: int = _setting("records", 4, 0, 11)
    holidays: str = _setting("records", "")
    country: str = _setting("records", "")
    makeup_days: str = _setting("records", "")
    weekend: str = _setting("records", "Saturday, Sunday")
    first_date: str = _setting("records", "")
    last_date: str = _setting("records", "")
    quiet_day_percent: float = _setting("records", 10.0, 0, 100)
    max_working_days: int = _setting("records", 45, 5, 400)
    latest_working_days: int = _setting("records", 22, 5, 400)

    infer_exits: bool = _setting("exits", True)
    walk_metres: float = _setting("exits", 1000.0, 0, 5000)

    transfer_minutes: float = _setting("journeys", 30.0, 0, 240)
    transfer_minutes_no_exit: float = _setting("journeys", 60.0, 0, 240)
    transfer_metres: float = _setting("journeys", 1000.0, 0, 10_000)

    morning_end_hour: int = _setting("indicators", 12, 0, 24)
    near_metres: float = _setting("indicators", 500.0, 0, 5000)
    night_min_stays: int = _setting("indicators", 3, 1, 1000)
    night_shift_hours: float = _setting("indicators", 4.0, 0, 24)
    night_long_hours: float = _setting("indicators", 14.0, 0, 48)
    night_long_percent: float = _setting("indicators", 10.0, 0, 100)

    check_survey: bool = _setting("survey", True)

    commute_percent: float = _setting("commuters", 45.0, 1, 100)
    part_week_from_percent: float = _setting("commuters", 25.0, 0, 100)
    part_week_to_percent: float = _setting("commuters", 70.0, 0, 100)
    min_known_journeys: int = _setting("commuters", 5, 0, 1000)
    min_working_days: int = _setting("commuters", 5, 1, 400)
    excluded_types: str = _setting("commuters", "senior")

    segments: int = _setting("segments", 0, 0, 20)
    max_segments: int = _setting("segments", 10, 2, 20)

    ring_km: str = _setting("regions", "")
    population_is_density: bool = _setting("profiles", False)
    zone_classes: int = _setting("classes", 7, 2, 12)
    min_density: float = _setting("classes", 100.0, 0, 1_000_000)

    min_cards: int = _setting("maps", 5, 1, 10_000)
    top_routes: int = _setting("maps", 100, 1, 100_000)

    corridor_metres: int = _setting("direct", 1000, 250, 16_000)
    direct_kmh: float = _setting("direct", 25.0, 1, 300)
    ordinary_kmh: float = _setting("direct", 16.0, 1, 300)
    detour: float = _setting("direct", 1.3, 1, 3)
    top_corridors: int = _setting("direct", 30, 1, 10_000)
    max_excess_zones: int = _setting("excess", 2500, 10, 6000)
    move_metres: float = _setting("periods", 1000.0, 0, 100_000)

    title: str = _setting("extras", "")
    compare_classifiers: bool = _setting("extras", False)
    sample_cards: int = _setting("extras", 2, 0, 100)

    table_encoding: str = _setting("general", "utf-8")
    seed: int = _setting("general", 0, 0, 2**31 - 1)

    threads: int = _setting("machine", 0, 0, 256)
    memory_mb: int = _setting("machine", 4000, 1000, 1_000_000)

    def __post_init__(self) -> None:
        for name, (least, most) in LIMITS.items():
            if not least <= getattr(self, name) <= most:
                raise InputError(f"{name.upper()} is {getattr(self, name)}. Give a value from {least} to {most}.")
        if self.service_dates.strip().lower() not in ("", "yes", "no"):
            raise InputError(f'SERVICE_DATES is "{self.service_dates}". Give yes or no, or leave it empty.')


LIMITS = {setting.name: setting.metadata["limits"] for setting in fields(Settings) if setting.metadata["limits"]}
DEFAULTS = Settings()


def settings_of(*steps: str) -> list[str]:
    """The names of the settings of some steps, or of all."""
    return [setting.name for setting in fields(Settings) if not steps or setting.metadata["step"] in steps]


def listed(text: str) -> list[str]:
    """The items of a list as people type it."""
    items = (item.strip() for item in text.translate(str.maketrans(";，、\n", ",,,,")).split(","))
    return [item for item in items if item.lower() not in ("", "none")]
