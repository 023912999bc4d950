"""Set the timetable's times beside those that the cards show."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ...base.messages import say
from ...model.figures import Figures, Grouping, count, label
from ...model.table import SHARE
from .study import Study

KILOMETRES = (3, 6, 10, 20)
# A card's time fits if it is within so many minutes of the span that the timetable gives.
TOLERANCE_MINUTES = 5


def timetable_against_cards(study: Study) -> Iterator[Figures]:
    """A card's time runs from the first boarding, so it should lie between the timetable's with and without the wait."""
    commuters, facts = study.commuters, study.result.dataset.facts
    shown = commuters["commute_minutes"]
    usual, quickest = (own.mean(axis=0, dtype=float) for own in (study.before.commutes, study.before.quickest))
    known = np.flatnonzero(np.isfinite(usual) & np.isfinite(shown))
    if not len(known):
        return
    # Each commuter counts twice: among all, and among those of a like distance.
    row = np.append(np.zeros_like(known), 1 + np.searchsorted(KILOMETRES, commuters["commute_km"][known], "right"))
    shown, usual, quickest, keys = (np.tile(own[known], 2) for own in (shown, usual, quickest, commuters["card_key"]))
    groups = Grouping(row, keys, len(KILOMETRES) + 2)
    between = [say("{low} to {high} km", low=low, high=high) for low, high in pairwise(KILOMETRES)]
    fits = (shown >= quickest - TOLERANCE_MINUTES) & (shown <= usual + TOLERANCE_MINUTES)
    columns = {
        "distance": label(
            "Commute",
            [
                say("All"),
                say("Under {kilometres} km", kilometres=KILOMETRES[0]),
                *between,
                say("{kilometres} km or more", kilometres=KILOMETRES[-1]),
            ],
        ),
        "commuters": count("Commuters", groups.cells()),
        "cards_minutes": groups.mean("By the cards", shown, 1, "min"),
        "quickest_minutes": groups.mean("Timetable, at its quickest", quickest, 1, "min"),
        "timetable_minutes": groups.mean("Timetable, with the wait", usual, 1, "min"),
        "fitting_share": groups.mean(
            say("Within {tolerance_minutes} minutes of that span", tolerance_minutes=TOLERANCE_MINUTES),
            fits.astype(float),
            2,
            SHARE,
            1,
        ),
    }
    note = say(
        "Today's commutes, as the mean of both ways. Cards are timed from the first tap, so theirs should "
        "lie between the timetable's two. Longer times mean delays, or riders who choose a slower way than "
        "the quickest."
    )
    if (recorded := facts["legs_with_recorded_end"] / facts["legs"]) < 0.9:
        note += say(
            " Only {recorded:.0%} of legs have a recorded exit. The others' times were themselves taken from the "
            "timetable, so this is a weak check.",
            recorded=recorded,
        )
    yield Figures("timetable_and_cards", "The timetable and the cards", columns, note, always=True)
