"""The settings of the steps before the analyses, each with its default, help and limits.

Nothing heavy is imported, so QGIS can list them at once.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Generic, TypeVar, cast

from ..base.errors import InputError

T = TypeVar("T")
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
SAMPLE_FEED = "feed.zip"
SAMPLE_TAPS, SAMPLE_POSITIONS = "taps.csv", "vehicle_locations.csv"
SAMPLE_CARDS, MIN_SAMPLE_CARDS, MAX_SAMPLE_CARDS = 30_000, 200, 15_000_000


@dataclass(frozen=True)
class Setting(Generic[T]):
    """One setting, with its default, help and limits. `of` returns its checked value in a run.

    An analysis declares its settings at the top of its module, with literal arguments given by position.
    """

    name: str
    default: T
    title: str
    help: str
    limits: tuple[float, ...] = ()
    step: str = ""

    def of(self, settings: Settings) -> T:
        value = getattr(settings, self.name, settings.of_analyses.get(self.name, self.default))
        if self.limits and not self.limits[0] <= value <= self.limits[1]:
            raise InputError(f"{self.name.upper()} is {value}. Give a value from {self.limits[0]} to {self.limits[1]}.")
        return cast(T, value)


def _setting(step: str, default: Any, title: str, help_text: str, limits: tuple[float, ...] = ()) -> Any:
    return field(default=default, metadata={"title": title, "help": help_text, "limits": limits, "step": step})


@dataclass(frozen=True)
class Settings:
    """The values of all settings for a run. `of_analyses` holds those given for settings that analyses declare."""

    group_metres: float = _setting(
        "stops",
        300.0,
        "Stops join a group within (m)",
        "Stops this close to one another count as one place.",
        (0, 2000),
    )
    group_span_metres: float = _setting(
        "stops", 800.0, "Widest stop group (m)", "A group with two stops farther apart than this is cut.", (0, 10_000)
    )

    grid_metres: float = _setting(
        "records",
        100.0,
        "Grid for coordinates (m)",
        "Records with coordinates and no stop ids get stops on a grid of this size.",
        (10, 2000),
    )
    time_zone: str = _setting(
        "records",
        "",
        "Time zone of the city",
        "An IANA name such as America/New_York. Needed only for times in UTC or epoch numbers.",
    )
    times_in_utc: bool = _setting(
        "records", False, "Times are in UTC", "For times that are in UTC and do not say so. Give the time zone too."
    )
    utc_modes: str = _setting(
        "records",
        "",
        "Modes whose times are in UTC",
        "For an export in which only some modes' times are in UTC. Separated by commas. Give the time zone too.",
    )
    service_dates: str = _setting(
        "records",
        "",
        "Dates are service dates (yes or no)",
        "Yes if a ride after midnight bears the date of the evening before. Left empty, the records decide.",
    )
    check_records: bool = _setting(
        "records",
        True,
        "Check the records for gaps",
        "Leave out days that are incomplete or look like holidays, allow for missing lines and stops, and refuse "
        "samples of rows, changing ids and times that do not look local. Switch it off only for records that you know "
        "to be whole.",
    )
    repeat_seconds: int = _setting(
        "records",
        60,
        "Repeat within (s)",
        "A leg that repeats the card's last stop and route this soon is dropped.",
        (0, 3600),
    )
    max_daily_legs: int = _setting(
        "records",
        40,
        "Most legs in a day",
        "A card with more on some day is a staff card or a shared id, and is dropped.",
        (1, 10_000),
    )
    max_ride_hours: float = _setting(
        "records",
        4.0,
        "Longest ride (h)",
        "A later alighting time becomes unknown, and a later exit is not paired.",
        (0.1, 24),
    )
    max_unreadable_percent: float = _setting(
        "records",
        5.0,
        "Most unreadable rows (%)",
        "With more than this the run stops, since the city would look smaller than it is.",
        (0, 100),
    )
    day_start_hour: int = _setting(
        "records", 4, "A service day begins at (hour)", "Earlier rides belong to the day before.", (0, 11)
    )
    holidays: str = _setting(
        "records", "", "Holidays", "Dates that are no working days, such as 2025-05-01, separated by commas."
    )
    country: str = _setting(
        "records",
        "",
        "Country, for public holidays",
        "An English name such as Mexico, or an ISO code such as CN, GB-SCT or ES-Barcelona. It "
        "adds public holidays and make-up working days.",
    )
    makeup_days: str = _setting(
        "records", "", "Make-up working days", "Weekend dates that were working days, separated by commas."
    )
    weekend: str = _setting(
        "records", "Saturday, Sunday", "Weekend", "The days of the week that are no working days, or none."
    )
    first_date: str = _setting("records", "", "First date", "The first service day to analyse, such as 2025-05-01.")
    last_date: str = _setting("records", "", "Last date", "The last service day to analyse.")
    quiet_day_percent: float = _setting(
        "records",
        10.0,
        "Leave out working days under (%)",
        "As a share of the busiest working day's boardings.",
        (0, 100),
    )
    max_working_days: int = _setting(
        "records",
        45,
        "Longest period (working days)",
        "Longer records are cut to their latest days, unless dates are given.",
        (5, 400),
    )
    latest_working_days: int = _setting(
        "records", 22, "Working days kept of a longer period", "How many of the latest are then analysed.", (5, 400)
    )

    infer_exits: bool = _setting("exits", True, "Infer missing exits", "Give legs without an exit their likeliest end.")
    walk_metres: float = _setting(
        "exits",
        1000.0,
        "Longest walk (m)",
        "How far from the next boarding a route's stop may be, to be taken as the exit.",
        (0, 5000),
    )

    transfer_minutes: float = _setting(
        "journeys", 30.0, "Transfer within (min)", "From one leg's alighting to the next one's boarding.", (0, 240)
    )
    transfer_minutes_no_exit: float = _setting(
        "journeys",
        60.0,
        "Transfer within, with no exit time (min)",
        "From one leg's boarding to the next one's.",
        (0, 240),
    )
    transfer_metres: float = _setting(
        "journeys", 1000.0, "Transfer within (m)", "From where one leg ends to where the next begins.", (0, 10_000)
    )

    morning_end_hour: int = _setting(
        "indicators",
        12,
        "Morning ends at (hour)",
        "A day's only journey is a first before this hour, and a last from it.",
        (0, 24),
    )
    near_metres: float = _setting(
        "indicators",
        500.0,
        "At home or work within (m)",
        "A stop this close counts as there, even in another group.",
        (0, 5000),
    )
    night_min_stays: int = _setting(
        "indicators",
        3,
        "Night work: fewest shifts",
        "Home and workplace are swapped only after this many long stays at the supposed home.",
        (1, 1000),
    )
    night_shift_hours: float = _setting(
        "indicators",
        4.0,
        "Night work: shortest shift (h)",
        "A stay counts as a shift when it is longer than this.",
        (0, 24),
    )
    night_long_hours: float = _setting(
        "indicators",
        14.0,
        "Night work: too long for a shift (h)",
        "Stays longer than this suggest a real home.",
        (0, 48),
    )
    night_long_percent: float = _setting(
        "indicators",
        10.0,
        "Night work: most overlong stays (%)",
        "With more than this share of them, nothing is swapped.",
        (0, 100),
    )

    check_survey: bool = _setting(
        "survey",
        True,
        "Check the survey against the records",
        "Set aside responses whose days, trips, stations or times the records contradict.",
    )

    commute_percent: float = _setting(
        "commuters",
        45.0,
        "Rule: commutes on (% of working days)",
        "Without a survey or a model, a card commutes from this share up.",
        (1, 100),
    )
    part_week_from_percent: float = _setting(
        "commuters",
        25.0,
        "Part week from (% of working days)",
        "A part-week worker is at the workplace at least this often.",
        (0, 100),
    )
    part_week_to_percent: float = _setting(
        "commuters", 70.0, "Part week up to (% of working days)", "And in no week more often than this.", (0, 100)
    )
    min_known_journeys: int = _setting(
        "commuters",
        5,
        "Rule: fewest journeys with both ends",
        "A frequent rider with fewer is undetermined.",
        (0, 1000),
    )
    min_working_days: int = _setting(
        "commuters",
        5,
        "Fewest working days",
        "A shorter period cannot show regularity, so it gives no commuters.",
        (1, 400),
    )
    excluded_types: str = _setting(
        "commuters",
        "senior",
        "Card types that never commute",
        "Separated by commas. They stay in the totals. Give none to exclude no type.",
    )

    segments: int = _setting(
        "segments",
        0,
        "Number of segments (0 chooses it)",
        "0 chooses the smallest number that fits well and repeats on separate halves of the commuters.",
        (0, 20),
    )
    max_segments: int = _setting(
        "segments", 10, "Most segments to try", "The top of the range that is tried when the number is chosen.", (2, 20)
    )

    ring_km: str = _setting(
        "regions", "", "Distance rings (km)", "In place of regions: radii such as 3, 6, 10, round the centre."
    )
    population_is_density: bool = _setting(
        "profiles", False, "Population is per km²", "The population field holds a density, and not a count."
    )
    zone_classes: int = _setting("classes", 7, "Number of zone classes", "K-means makes this many.", (2, 12))
    min_density: float = _setting(
        "classes",
        100.0,
        "Leave out zones under (people per km²)",
        "Parks, farmland and industry would otherwise form classes.",
        (0, 1_000_000),
    )

    infer_lines: bool = _setting(
        "lines",
        True,
        "Work out lines from the records",
        "With no timetable and no layer of lines, find each line's order of stops where the records show it.",
    )
    peak_hours: str = _setting(
        "lines",
        "7-10, 16-19",
        "Peak hours",
        "The morning and the evening peak, which divide the day into five periods.",
    )
    sample_percent: float = _setting(
        "expansion",
        100.0,
        "Share of all cards in the records (%)",
        "For an export of a sample of cards, each with all its rides. Columns that begin with all_ are then scaled up.",
        (0.01, 100),
    )
    min_cards: int = _setting(
        "maps",
        5,
        "Smallest count to publish",
        "Figures that rest on fewer cards are left out of all that can be handed on, and the others are blurred. 1 "
        "switches both off.",
        (1, 10_000),
    )

    move_metres: float = _setting(
        "periods", 1000.0, "A move is over (m)", "How far a home or workplace must shift to count.", (0, 100_000)
    )

    title: str = _setting("extras", "", "Title", "For the report and the print layout, such as the city's name.")
    compare_classifiers: bool = _setting(
        "extras",
        False,
        "Compare classifiers",
        "With a survey, also tune five rivals and score two rules, which takes longer.",
    )
    sample_cards: int = _setting(
        "extras",
        2,
        "Cards to draw",
        "A seeded sample, half of them commuters, whose month is drawn under private/.",
        (0, 100),
    )

    table_encoding: str = _setting(
        "general",
        "utf-8",
        "Encoding of text tables",
        "For stops, surveys and other CSV files that are not UTF-8, such as gb18030 or cp1252.",
    )
    seed: int = _setting("general", 0, "Random seed", "The same inputs and seed give the same results.", (0, 2**31 - 1))

    threads: int = _setting("machine", 0, "Threads", "0 uses every core that the memory limit allows.", (0, 256))
    memory_mb: int = _setting(
        "machine",
        4000,
        "Memory limit (MB)",
        "The run sizes its threads and its database to stay under this.",
        (1000, 1_000_000),
    )

    of_analyses: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for setting in CORE_SETTINGS.values():
            setting.of(self)
        if self.service_dates.strip().lower() not in ("", "yes", "no"):
            raise InputError(f'SERVICE_DATES is "{self.service_dates}". Give yes or no, or leave it empty.')

    def by_name(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in CORE_SETTINGS} | dict(self.of_analyses)

    def changed(self, **values: Any) -> Settings:
        own = {name: value for name, value in values.items() if name in CORE_SETTINGS}
        others = {name: value for name, value in values.items() if name not in own}
        return replace(self, **own, of_analyses={**self.of_analyses, **others})


CORE_SETTINGS = {own.name: Setting(own.name, own.default, **own.metadata) for own in fields(Settings) if own.metadata}
DEFAULTS = Settings()


def settings_of(*steps: str) -> list[str]:
    """The names of the settings of some steps."""
    return [name for name, setting in CORE_SETTINGS.items() if setting.step in steps]


def listed(text: str) -> list[str]:
    """Split a typed list at commas, semicolons and line breaks, dropping empty items and the word "none"."""
    items = (item.strip() for item in text.translate(str.maketrans(";，、\n", ",,,,")).split(","))
    return [item for item in items if item.lower() not in ("", "none")]
