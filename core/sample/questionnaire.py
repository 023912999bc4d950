"""The made-up city's survey, with the faults of a real one."""

import numpy as np
import pandas as pd

from ..base.arrays import Array
from ..model.table import clock
from .people import SENIOR, People
from .town import Town

RESPONSES = 1200
WRONG_ANSWER, WRONG_CARD, MISTYPED_CARD, ANSWERS_TWICE = 0.04, 0.04, 0.03, 0.01


def take_survey(
    people: People, card_ids: Array, commutes: Array, rides: Array, town: Town, rng: np.random.Generator
) -> pd.DataFrame:
    """Return a survey of some riders. It is taken at stations, so those with more `rides` are likelier to be asked."""
    weight = rides * (people.card_type != SENIOR)
    count = min(RESPONSES, np.count_nonzero(weight) // 3)
    person = rng.choice(len(people), count, replace=False, p=weight / weight.sum())
    who = people.take(person)

    def some(chance: float) -> Array:
        return rng.random(count) < chance

    def stated(hours: Array) -> Array:
        return clock(np.round(rng.normal(hours, 0.2) * 4) * 15)

    names = town.network.platforms.name[town.platform_of_place]
    days = np.clip(np.round(rng.normal(who.days_a_week + who.outings * (5 - who.days_a_week), 0.5)), 0, 7)
    works = who.days_a_week > 0
    card_id = np.where(some(WRONG_CARD), rng.choice(card_ids, count), card_ids[person])
    survey = pd.DataFrame(
        {
            "card_id": np.where(some(MISTYPED_CARD), card_id + "9", card_id),
            "commuter": np.where(commutes[person] ^ some(WRONG_ANSWER), "yes", "no"),
            "days_per_week": days.astype(int),
            "trips_per_week": np.round(days * rng.normal(1.85, 0.2, count)).astype(int),
            "home_station": np.where(some(0.75), names[who.home], ""),
            "work_station": np.where(works & some(0.75), names[who.work], ""),
            "first_departure": stated(np.where(works, who.out_hour, who.outing_hour)),
            "last_departure": stated(np.where(works, who.back_hour, who.outing_hour + 4.4)),
        }
    )
    return pd.concat([survey, survey[some(ANSWERS_TWICE)]])
