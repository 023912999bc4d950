"""Two periods' totals, each with the change that chance alone could give."""

from collections.abc import Mapping
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from ...base.arrays import Array
from ...base.messages import say
from ...model.calendar import WORKING
from ...model.facts import Summary
from ...model.table import Table

# Noise is this many standard errors, which chance exceeds about one time in twenty.
STANDARD_ERRORS = 2
# Part-week work is judged week by week, so its counts are not compared if one period is over this many times longer.
UNLIKE_LENGTHS = 1.25
MORE, LESS, UNCLEAR, INCOMPARABLE = say("Up"), say("Down"), say("No clear change"), say("Not comparable")


class ComparisonFacts(TypedDict, total=False):
    """The contents of comparison.json."""

    version: int
    settings: dict[str, Any]
    min_cards: int
    move_metres: float
    before: Summary
    after: Summary
    ids_reissued: bool
    coverage_differs: bool
    other_shares_of_cards: bool
    only_before: dict[str, float]
    only_after: dict[str, float]
    like_for_like: dict[str, Any]
    changes: dict[str, int | None]
    noise: dict[str, int | None]


def count_noise(cards: Any) -> Any:
    """Return how far two counts may differ by chance, given the number of cards that are not known to be in both."""
    return np.ceil(STANDARD_ERRORS * np.sqrt(cards))


def with_readings(rows: pd.DataFrame, noise: Any, comparable: Any) -> pd.DataFrame:
    """Add `change`, `noise` and a `reading` such as "Up" or "No clear change" to rows of `before` and `after`."""
    change = (rows["after"] - rows["before"]).astype(float).where(np.broadcast_to(comparable, len(rows)))
    noise = pd.Series(noise, rows.index, dtype=float).where(change.notna())
    reading = np.select([change.isna(), change.abs() <= noise, change > 0], [INCOMPARABLE, UNCLEAR, MORE], LESS)
    return rows.assign(change=change.astype("Int64"), noise=np.ceil(noise).astype("Int64"), reading=reading)


def totals_table(
    before: Mapping[str, Any], after: Mapping[str, Any], commute_km: tuple[Array, Array], facts: ComparisonFacts
) -> Table:
    """Build the table of both periods' citywide totals, each with its change and the noise to judge that by.

    `before` and `after` are the results' summaries, and `commute_km` holds each period's commuting distances.
    """
    both, like = (before, after), facts["like_for_like"]
    same_cover, lengths = not facts["coverage_differs"], sorted(summary["working_days"] for summary in both)
    whole = same_cover and not like["cards_left_out"]
    part_week = [summary["part_week_cards"] for summary in both]
    journeys = [summary["working_day_journeys"] / summary["working_days"] for summary in both]
    daily = [[day["boardings"] for day in summary["days"] if day["status"] == WORKING] for summary in both]
    errors = (mean * _error_of_mean(days) / np.mean(days) for mean, days in zip(journeys, daily, strict=True))
    journey_error = np.hypot(*errors)
    metres = [1000 * (summary["mean_commute_km"] or 0) for summary in both]
    # The error is rounded to one digit, since more would reveal something about single commuters.
    metre_error = float(f"{1000 * np.hypot(*map(_error_of_mean, commute_km)):.0e}")

    is_alike = same_cover and lengths[1] <= UNLIKE_LENGTHS * lengths[0]
    measures = {
        say("Working days"): (before["working_days"], after["working_days"], 0, True),
        say("Commuters"): (before["commuters"], after["commuters"], like["noise"], whole),
        say("Commuters, like for like"): (like["before"], like["after"], like["noise"], True),
        say("Part-week workers"): (*part_week, count_noise(sum(part_week)), is_alike),
        say("Journeys a working day"): (*journeys, STANDARD_ERRORS * journey_error, same_cover),
        say("Mean commute (m)"): (*metres, STANDARD_ERRORS * metre_error, same_cover and min(metres) > 0),
    }
    if whole or like["before"] is None:
        del measures[say("Commuters, like for like")]
    rows = pd.DataFrame.from_dict(measures, "index", columns=["before", "after", "noise", "comparable"])
    counts = rows[["before", "after"]].astype(float).round().astype(int)
    note = say(
        "Noise is the change that chance alone passes one time in twenty. Commuting is judged as a share of "
        "each period's working days, and journeys are by the day, so lengths may differ."
    )
    if "Commuters, like for like" in measures:
        note += say(" Like for like leaves out the cards that only one period's records can judge.")
    rows = with_readings(counts, rows["noise"], rows["comparable"].to_numpy(bool))
    return Table("totals", "The two periods", rows.rename_axis("measure").reset_index(), note)


def _error_of_mean(values: Any) -> float:
    return float(np.nan_to_num(pd.Series(values, dtype=float).sem()))
