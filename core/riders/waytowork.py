"""Each commuter's usual way to work: when it begins and ends, how long it takes and how many changes it has."""

import numpy as np

from ..base.arrays import NO_TIME, Array, quantiles_per_card
from ..base.partitions import Columns
from ..model.dataset import Dataset
from .commutes import HOME, WORK
from .workdays import Workdays

# Changes are kept in whole thousandths, so that their sums do not depend on the order of adding.
CHANGE_PARTS = 1000


def ways_to_work(
    workdays: Workdays, leaves: Array, reaches: Array, vehicles: Array, cards: int, dataset: Dataset
) -> Columns:
    """Return each card's usual times in whole seconds, and its mean number of changes. They are NaN where unknown.

    `leaves` and `reaches` say where each of the workdays' journeys begins and ends, and `vehicles` how many it takes.
    Times of day are medians, counted from the service day's midnight.
    """
    journeys, second = workdays.journeys, workdays.second
    to_work, to_home = (
        np.flatnonzero((leaves == one) & (reaches == other)) for one, other in ((HOME, WORK), (WORK, HOME))
    )
    timed = to_work[(journeys.arrive_time[to_work] != NO_TIME) & dataset.times_rides]
    taken = np.maximum(journeys.arrive_time[timed] - journeys.depart_time[timed], 0)

    def median(rows: Array, values: Array) -> Array:
        return quantiles_per_card(journeys.card[rows], values, cards, [0.5])[0].round()

    made = np.bincount(journeys.card[to_work], minlength=cards)
    changes = np.bincount(journeys.card[to_work], vehicles[to_work] - 1, cards)
    return {
        "leaves_home": median(to_work, second[to_work]),
        "reaches_work": median(timed, second[timed] + taken),
        "leaves_work": median(to_home, second[to_home]),
        "seconds": median(timed, taken),
        "changes": (CHANGE_PARTS * changes / np.where(made > 0, made, np.nan)).round(),
    }
