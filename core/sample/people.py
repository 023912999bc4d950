"""The made-up city's riders: who they are, and what they plan to do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..base.arrays import UNKNOWN, Array, Rows
from .town import Town

REGULAR, STUDENT, SENIOR = 0, 1, 2
CARD_TYPES = ("regular", "student", "senior")


@dataclass(frozen=True)
class Pattern:
    """When a kind of commuter leaves home (`out`) and work (`back`).

    Each is a mean hour, how far people's own habits lie from it, how far a day strays from the habit, and the
    chance that the journey is made by transit.
    """

    name: str
    share: float
    out: tuple[float, float, float, float]
    back: tuple[float, float, float, float]
    errands: float = 0.03
    students: float = 0.01
    reach: float = 1.0


# The first six follow the paper's section 5.2 and Table 6. It gives only the sum of the first three shares.
PATTERNS = (
    Pattern("early two peaks", 0.27, (7.3, 0.2, 0.12, 0.95), (17.4, 0.2, 0.24, 0.86), students=0.05, reach=1.3),
    Pattern("two peaks", 0.27, (8.3, 0.2, 0.13, 0.95), (18.4, 0.25, 0.26, 0.86)),
    Pattern("staggered", 0.18, (9.5, 0.25, 0.18, 0.95), (20.4, 0.4, 0.65, 0.82)),
    Pattern("flexible", 0.14, (11.3, 0.6, 1.1, 0.92), (16.8, 0.7, 1.5, 0.84), errands=0.33, reach=0.9),
    Pattern("morning peak", 0.09, (6.4, 0.2, 0.12, 0.97), (18.0, 0.7, 1.7, 0.55), students=0.13, reach=1.9),
    Pattern("afternoon peak", 0.05, (7.2, 0.3, 0.3, 0.5), (15.6, 0.25, 0.45, 0.97), students=0.45, reach=0.6),
    Pattern("late shift", 0.12, (13.5, 0.2, 0.15, 0.95), (22.5, 0.2, 0.25, 0.86)),
    Pattern("dawn shift", 0.12, (5.3, 0.2, 0.12, 0.95), (14.4, 0.2, 0.25, 0.88)),
)
NIGHT_SHIFT = Pattern("night shift", 0.02, (21.3, 0.5, 0.15, 0.96), (30.4, 0.5, 0.2, 0.95), errands=0.0)

# Days a week at the workplace, and the share of all cards that plan so.
WORK_DAYS = {5: 0.165, 4: 0.02, 3: 0.015, 2: 0.012, 1: 0.008}
# Those who work some days at home prefer Monday and Friday for it.
HOME_DAY_PULL = np.array([0.35, 0, 0, 0.1, 0.5])
# The share of people who pick their days at work anew each week.
ROTATING_SHARE = 0.35
MOVES_HOME, CHANGES_JOB, GIVES_UP_WORK = 0.05, 0.05, 0.03
BUSY_SHARE, SENIOR_SHARE = 0.025, 0.073


@dataclass(frozen=True)
class People(Rows):
    """The made-up riders. `outings` is the chance of a trip on a day without work."""

    card_type: Array
    home: Array
    work: Array
    haunt: Array
    pattern: Array
    days_a_week: Array
    weekdays: Array
    rotates: Array
    attendance: Array
    out_hour: Array
    back_hour: Array
    outing_hour: Array
    outings: Array
    loyalty: Array
    way: Array


def draw_people(count: int, town: Town, patterns: Sequence[Pattern], rng: np.random.Generator) -> People:
    """Draw `count` riders. `patterns` ends with the night shift, which keeps its share whatever the others are."""
    days = rng.choice([*WORK_DAYS, 0], count, p=[*WORK_DAYS.values(), 1 - sum(WORK_DAYS.values())])
    shares = np.array([pattern.share for pattern in patterns])
    shares[:-1] *= (1 - shares[-1]) / shares[:-1].sum()
    pattern = np.where(days > 0, rng.choice(len(patterns), count, p=shares), UNKNOWN)

    def trait(name: str) -> Array:
        return np.array([getattr(one, name) for one in patterns])[pattern]

    def habit(name: str) -> Array:
        return rng.normal(trait(name)[:, 0], trait(name)[:, 1])

    card_type = np.where(rng.random(count) < np.where(days > 0, trait("students"), 0.018), STUDENT, REGULAR)
    # A few seniors keep a commuter's routine, which only their card type gives away.
    card_type[rng.random(count) < np.where(days > 0, 0.01, SENIOR_SHARE / 0.8)] = SENIOR
    is_busy = (days == 0) & (rng.random(count) < BUSY_SHARE / 0.78)
    home = rng.choice(len(town.land.homes), count, p=town.land.homes)
    return People(
        card_type=card_type,
        home=home,
        work=np.where(days > 0, town.destinations(home, town.land.jobs, trait("reach"), rng), UNKNOWN),
        haunt=town.destinations(home, town.land.outings, np.full(count, 0.6), rng),
        pattern=pattern,
        days_a_week=days,
        weekdays=choose_weekdays(days, rng),
        rotates=rng.random(count) < ROTATING_SHARE,
        attendance=rng.beta(11, 1.6, count),
        out_hour=habit("out"),
        back_hour=habit("back"),
        outing_hour=rng.normal(11.8, 2.0, count),
        outings=np.where(is_busy, rng.uniform(0.5, 0.9, count), 0.03 + 0.7 * rng.beta(0.8, 4.4, count)),
        loyalty=np.where(is_busy, 0.12, 0.5),
        way=rng.integers(0, 4, count),
    )


def choose_weekdays(days: Array, rng: np.random.Generator) -> Array:
    """Which of Monday to Friday each person spends at the workplace."""
    return (rng.random((len(days), 5)) + HOME_DAY_PULL).argsort(axis=1).argsort(axis=1) < days[:, None]


def some_time_later(people: People, town: Town, rng: np.random.Generator) -> People:
    """The same people, of whom a few have moved home, changed jobs or given up work."""
    chances = [MOVES_HOME, CHANGES_JOB, GIVES_UP_WORK, 1 - MOVES_HOME - CHANGES_JOB - GIVES_UP_WORK]
    change = rng.choice(4, len(people), p=chances)
    change[people.days_a_week == 0] = 3
    reach, days = np.ones(len(people)), np.where(change == 2, 0, people.days_a_week)
    return replace(
        people,
        home=np.where(change == 0, town.destinations(people.work, town.land.homes, reach, rng), people.home),
        work=np.where(change == 1, town.destinations(people.home, town.land.jobs, reach, rng), people.work),
        days_a_week=days,
        weekdays=people.weekdays & (days > 0)[:, None],
    )
