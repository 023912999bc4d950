"""What the steps found, under the names that summary.json gives it.

These are all totals of the whole city, which are published exactly. A figure that is tied to a place, a line or a
segment belongs in an analysis's table, where it passes the gate.
"""

from typing import Any, TypedDict

from ..base.messages import say


class Day(TypedDict):
    date: str
    weekday: str
    boardings: int
    status: str


class RecordFacts(TypedDict, total=False):
    rows_read: int
    rows_kept: int
    rows_dropped: dict[str, int]
    legs: int
    legs_from_unknown_place: int
    legs_without_stop: int
    legs_with_recorded_end: int
    unmatched_stops: int
    days: list[Day]
    fault: str
    exits_inferred: bool
    inferred_ends: dict[str, int]
    inference_check: dict[str, float] | None
    timed_ends: int
    located: dict[str, int]
    days_present: list[str]
    journeys: int


class VerdictFacts(TypedDict, total=False):
    cards: int
    working_day_journeys: int
    without_commuters: str
    commuters: int
    all_commuters: int
    undetermined_cards: int
    excluded_cards: int
    part_week_cards: int
    commuter_share: dict[str, float]
    commuter_share_range: dict[str, list[float]]
    commuters_at_most: int
    commuters_by_rule: dict[str, int]
    identification: dict[str, Any]


class SegmentFacts(TypedDict, total=False):
    segments: int
    segment_names: list[str]
    flexible_segments: list[int]
    segments_chosen: bool
    segment_stability: float | None
    segment_curve: list[dict[Any, Any]]


class Summary(RecordFacts, VerdictFacts, SegmentFacts, total=False):
    """The contents of summary.json. Each analysis adds facts of its own, which it works out from its tables."""

    version: int
    plugin_version: str
    exact: bool
    working_days: int
    working_dates: list[str]
    data_quality: list[dict[str, Any]]
    notes: list[str]
    messages: list[dict[str, Any]]
    phrases: list[dict[str, Any]]
    guesses: list[dict[str, str]]
    tables: dict[str, dict[str, Any]]
    settings: dict[str, Any]
    parameters: dict[str, str]
    inputs: list[dict[str, Any]]


def average_day(facts: RecordFacts) -> str:
    return say("an average of the days present") if facts.get("days_present") else say("an average working day")
