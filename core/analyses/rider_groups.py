"""Commuters beside all other riders (the paper's Table 4), and how many days a week people go to work."""

import numpy as np
import pandas as pd

from ..base.arrays import UNKNOWN, Array
from ..base.job import Job
from ..base.messages import say
from ..base.partitions import Columns
from ..base.totals import Totals
from ..model.calendar import working_week
from ..model.dataset import Dataset
from ..model.figures import Cells, Figures, amount, card_keys, count, derived, label, mean, ratio
from ..model.table import SHARE
from ..riders.attendance import days_a_week
from ..riders.indicators import INDICATOR_LABELS, SIX
from ..riders.verdicts.judge import is_excluded
from .contract import Analysis, Subject
from .part import Part

VERDICT_NAMES = {1: say("Commuters"), 0: say("Other riders"), UNKNOWN: say("Undetermined")}
FREQUENT_PERCENT = 40
RIDER_CLASSES = (
    say("Commuters"),
    say("Undetermined: too little is known of their journeys"),
    say("Of an excluded type"),
    say("Part-week workers under the line"),
    say("Frequent, but not often enough between two places"),
    say("Occasional"),
    say("One-off: a single day"),
)
# Sums are kept in whole millionths, so that the order of adding cannot change them.
SCALE = 10**6


class RiderGroups(Analysis):
    TITLE = "The other riders"
    IN_APPENDIX = True
    TABLES = ("riders", "rider_classes", "days_a_week")

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.week = working_week(self.dataset.settings)
        self.verdicts, self.classes, self.days = Totals(*SIX, "placed", "placed_keys"), Totals("journeys"), Totals()

    def add(self, part: Part) -> None:
        cards, card = part.cards, np.arange(len(part.keys))
        self.verdicts.add(1 - cards["commuter"].astype(int), card, part.keys, *_indicator_sums(cards, part.keys))
        self.classes.add(rider_class(cards, self.dataset), card, part.keys, cards["n_trip"])
        # Part-week workers count here too, even if they travel too seldom to be commuters.
        days = np.minimum(np.round(days_a_week(cards, self.dataset)), self.week).astype(int)
        self.days.add(days * ((cards["commuter"] == 1) | cards["part_week"]), card, part.keys)

    def finish(self, job: Job) -> list[Figures]:
        totals, classes = self.dataset.verdicts, self.classes.table().reindex(range(len(RIDER_CLASSES)), fill_value=0)

        def share_of_journeys(rows: pd.DataFrame) -> pd.Series:
            return (rows["_journeys"] / totals["working_day_journeys"]).clip(upper=1)

        by_class = {
            "rider_class": label("Rider class", RIDER_CLASSES),
            "cards": count("Cards", Cells.of(classes)),
            "_journeys": amount("", Cells.of(classes), classes["journeys"].to_numpy(), 0),
            "share_of_cards": derived("Share of cards", lambda rows: rows["cards"] / totals["cards"], 4, SHARE),
            "share_of_journeys": derived("Share of journeys", share_of_journeys, 4, SHARE),
        }
        days = self.days.table().reindex(range(1, self.week + 1), fill_value=0)
        by_days = {
            "days_a_week": label("Days a week", days.index.to_numpy()),
            "cards": count("Cards", Cells.of(days)),
            "share": derived("Share", lambda rows: rows["cards"] / max(rows["cards"].sum(), 1), 4, SHARE),
        }
        class_note = say(
            "On working days. Frequent riders travel on {frequent_percent}% of them or more.",
            frequent_percent=FREQUENT_PERCENT,
        )
        days_note = say(
            "Commuters and part-week workers, leave and illness included. Shifts at weekends count, and the last "
            "row holds any more days."
        )
        return [
            self._riders(),
            Figures("rider_classes", "All riders by class", by_class, class_note, listed_by=["cards"]),
            Figures("days_a_week", "Days a week at the workplace", by_days, days_note, always=True),
        ]

    def _riders(self) -> Figures:
        sums = self.verdicts.table().rename(lambda key: VERDICT_NAMES[1 - key])
        sums.loc[say("All cards")] = sums.sum()
        note = say("Means for each card, on working days.")
        if self.subject.survey:
            usable = self.subject.survey.usable().query("not contradicted")
            keys = card_keys(usable["card_id"].to_numpy(object))
            own = [column.sum() for column in _indicator_sums({name: usable[name].to_numpy() for name in SIX}, keys)]
            sums.loc[say("Survey respondents")] = [len(keys), len(keys), keys.sum(), *own]
            note += say(
                " A survey taken at stations meets frequent riders most, so its scores speak of them above all."
            )
        columns = {"group": label("Group", list(sums.index)), "cards": count("Cards", Cells.of(sums))}
        placed = Cells(sums["placed"].to_numpy(), sums["placed_keys"].to_numpy())
        for name in SIX:
            cells = placed if name == "e_place" else Cells.of(sums)
            columns[name] = mean(INDICATOR_LABELS[name], cells, ratio(sums[name] / SCALE, cells.cards), 3)
        return Figures("riders", "Commuters beside other riders", columns, note, listed_by=["cards"])


def rider_class(cards: Columns, dataset: Dataset) -> Array:
    """Return each card's class, as the position of the first of `RIDER_CLASSES` that fits it."""
    often, verdict = cards["visible_travel_days"] * 100 >= FREQUENT_PERCENT * cards["visible_days"], cards["commuter"]
    excluded = is_excluded(cards, dataset)
    tests = [verdict == 1, verdict == UNKNOWN, excluded, cards["part_week"], often, cards["n_day"] > 1]
    return np.select(tests, range(len(tests)), len(tests))


def _indicator_sums(cards: Columns, keys: Array) -> list[Array]:
    """Return the columns to sum: the six indicators in millionths, then a flag and a key for cards with an `e_place`.

    A card without a known place has no `e_place`, so that mean rests on fewer cards.
    """
    placed = np.isfinite(cards["e_place"])
    scaled = (np.round(np.nan_to_num(cards[name]) * float(SCALE)).astype(np.int64) for name in SIX)
    return [*scaled, placed, placed * keys]


ANALYSIS = RiderGroups
