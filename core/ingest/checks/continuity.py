"""Whether a card can be followed through the period: it must keep its id, and all of its rides must be there."""

from dataclasses import dataclass

import numpy as np

from ...base.arrays import UNKNOWN, Array, begins_run, ends_run, numbered, pair_key
from ...base.messages import say
from ...model.calendar import Calendar, service_day
from ...model.dataset import Dataset
from ...model.legs import DAY, HOUR, Legs
from ..stops.hops import Fit, Hops

CHANGING_IDS, SAMPLED_ROWS = "changing_ids", "sampled_rows"
NEW_CARD_IDS, NEW_STOP_IDS = say("other card ids"), say("other stop ids")
MIN_DAILY_CARDS, MIN_CARDS = 20, 200
WINDOW_DAYS = 5
# At a break, the riders common to days on its two sides fall under this share of those common to days on one side.
CARD_BREAK, CLEAN_BREAK = 0.8, 0.35
# With several breaks, a shorter stretch than this is not worth analysing.
LONG_STRETCH_DAYS = 10
# The share of their days on which the most regular cards ride twice. It is about 0.7 even on a bike share.
MIN_RETURNING = 0.55


@dataclass(frozen=True)
class Continuity:
    """The outcome of the check. `days` is the longest stretch of working days without a change of ids.

    `status` is the reason for leaving out the other days. A `fault` means that commuters cannot be identified at all.
    """

    days: Array
    status: str = ""
    fault: str = ""


def check_continuity(legs: Legs, days: Array, dataset: Dataset) -> Continuity:
    """Check that cards can be followed through the working `days`, using the legs of a sample of whole cards."""
    column = Calendar(days.tolist()).index(service_day(legs.board_time, dataset.settings))
    legs, column = legs.take(column >= 0), column[column >= 0]
    if len(days) < 3 or not len(legs):
        return Continuity(days)
    common = _common(legs.card, column, len(days))
    if np.median(np.diag(common)) < MIN_DAILY_CARDS:
        return Continuity(days)

    stretches = _stretches(common, range(len(days)), CARD_BREAK if len(days) >= LONG_STRETCH_DAYS else 0.05)
    status = NEW_CARD_IDS
    if len(stretches) == 1:
        stretches, status = _stretches_of_places(legs, column, len(days), dataset), NEW_STOP_IDS
    chosen = max(stretches, key=lambda stretch: (len(stretch), stretch.start))
    own = (column >= chosen.start) & (column < chosen.stop)

    if len(stretches) > 2 and len(chosen) < LONG_STRETCH_DAYS:
        return Continuity(days, fault=CHANGING_IDS)
    if _lacks_rides(legs.take(own), column[own], len(chosen)):
        return Continuity(days, fault=SAMPLED_ROWS)
    if _fades(common[np.ix_(chosen, chosen)]):
        return Continuity(days, fault=CHANGING_IDS)
    return Continuity(days[chosen], status)


def _common(rider: Array, column: Array, days: int) -> Array:
    """For each two days, how many riders were seen on both."""
    seen = np.zeros((int(rider.max(initial=0)) + 1, days), np.float32)
    seen[rider, column] = 1
    return (seen.T @ seen).astype(float)


def _overlap(common: Array) -> Array:
    """Return the riders common to each two days as a share of the quieter day's.

    Riders who only leave, as pupils do in the holidays, then do not look like a change of ids.
    """
    riders = np.diag(common)
    return common / np.minimum.outer(riders, riders).clip(1)


def _stretches(common: Array, days: range, limit: float) -> list[range]:
    """Split the days into stretches with the same riders, by cutting at the sharpest break again and again."""
    overlap, sharpest = _overlap(common), (limit, 0)
    for cut in days[1:]:
        sides = range(max(cut - WINDOW_DAYS, days.start), cut), range(cut, min(cut + WINDOW_DAYS, days.stop))
        # Visitors make days in a row look alike, so only the days that lie furthest apart in a side are compared.
        far = [(side, np.triu_indices(len(side), max(len(side) - 2, 1))) for side in sides if len(side) > 1]
        within = [overlap[np.ix_(side, side)][pairs].mean() for side, pairs in far]
        usual, across = min(within, default=0), overlap[np.ix_(*sides)].mean()
        # Teams that alternate come back later, while an id that was replaced never does.
        ever = np.sort(overlap[days.start : cut, cut : days.stop], axis=None)
        across = max(across, ever[-max(len(ever) // 6, 1) :].mean())
        riders = min(np.median(np.diag(common)[side]) for side in sides)
        is_no_chance = (usual - across) * riders > 4 * np.sqrt(usual * riders)
        # One or two days with other riders may be an event, so only a clean break counts there.
        if is_no_chance and (min(map(len, sides)) > 2 or across < CLEAN_BREAK * usual):
            sharpest = min(sharpest, (across / usual, cut))
    if not (cut := sharpest[1]):
        return [days]
    return [*_stretches(common, range(days.start, cut), limit), *_stretches(common, range(cut, days.stop), limit)]


def _stretches_of_places(legs: Legs, column: Array, days: int, dataset: Dataset) -> list[range]:
    """Split the days where cards all begin to board elsewhere, which shows that card or stop ids were reissued.

    Of two stretches, one is dropped if its rides fit the stops' positions far worse, since it must use other stop ids.
    """
    place = dataset.stops.group_of(legs.board_stop)
    known = place != UNKNOWN
    common = _common(numbered(pair_key(legs.card[known], place[known]))[0], column[known], days)
    stretches = _stretches(common, range(days), CLEAN_BREAK)
    if len(stretches) != 2:
        return stretches
    first = column < stretches[0].stop
    one, other = (Fit.of(Hops.of(legs.take(side), dataset.tick), dataset.stops.points) for side in (first, ~first))
    return stretches[:1] if one.beats(other) else stretches[1:] if other.beats(one) else stretches


def _fades(common: Array) -> bool:
    """Return whether hardly any rider is common to distant days, as when each id lasts only a day or a few."""
    overlap = _overlap(common)
    apart = np.abs(np.subtract.outer(*[np.arange(len(common))] * 2))
    if len(common) < 4:
        return False
    far = apart >= min(max(len(common) // 2, 2), 2 * WINDOW_DAYS)
    next_to_none = overlap[far].mean() < 0.002 and np.trace(common) >= MIN_CARDS
    has_faded = next_to_none or overlap[far].mean() < 0.1 * overlap[apart == 1].mean()
    return bool(common[far].mean() < MIN_DAILY_CARDS and has_faded)


def _lacks_rides(legs: Legs, column: Array, days: int) -> bool:
    """Return whether the records seem to be a sample of rows, since even regular riders seldom go out and come back.

    Riders who use transit one way only keep to one half of the day, while a sample loses either half alike.
    """
    opens = begins_run(legs.card, column)
    card, first, last = legs.card[opens], legs.board_time[opens], legs.board_time[ends_run(opens)]
    days_seen = np.bincount(card)
    cards = np.count_nonzero(days_seen)
    if cards < MIN_CARDS or days < 5:
        return False
    # Where most cards are visitors', the top twentieth would hold many of them too.
    ranked = np.sort(days_seen)
    least = max(ranked[-max(cards // 20, 20)], ranked[-20] // 2)
    regular = days_seen[card] >= least
    returns = last - first >= 3 * HOUR
    mornings = np.mean(first[regular & ~returns] % DAY < 13 * HOUR) if np.any(regular & ~returns) else 0
    return bool(returns[regular].mean() < MIN_RETURNING and 0.2 < mornings < 0.8)
