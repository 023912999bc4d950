"""The method, written plainly for one card at a time. It shares no code with the plugin."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from math import log2

from tiny import STREET

GROUP = {stop: "A" if stop == "A2" else stop for stop in STREET}


@dataclass
class Leg:
    route: str | None
    board: datetime
    origin: str | None
    alight: datetime | None
    destination: str | None


def day_of(time):
    return (time - timedelta(hours=4)).date()


def metres(one, other):
    return abs(STREET[one] - STREET[other]) if one in STREET and other in STREET else None


def same_place(one, other):
    return one in GROUP and other in GROUP and GROUP[one] == GROUP[other]


def clean(legs):
    """The legs kept, and how many were dropped for each reason."""
    dropped = Counter()
    legs = sorted(
        legs,
        key=lambda leg: (
            leg.board,
            leg.alight or datetime.max,
            leg.origin or "",
            leg.route or "",
            leg.destination or "",
        ),
    )
    moving = [leg for leg in legs if leg.origin is None or leg.origin != leg.destination]
    dropped["same_stop"] = len(legs) - len(moving)
    kept = moving[:1]
    for earlier, leg in pairwise(moving):
        if (leg.origin, leg.route) == (earlier.origin, earlier.route) and leg.board - earlier.board <= timedelta(
            seconds=60
        ):
            dropped["repeat"] += 1
        else:
            kept.append(leg)
    for leg in kept:
        if leg.alight and not timedelta(0) <= leg.alight - leg.board <= timedelta(hours=4):
            leg.alight = None
    return kept, +dropped


def chain(legs):
    journeys = []
    for leg in legs:
        if journeys and continues(journeys[-1], leg):
            journeys[-1].append(leg)
        else:
            journeys.append([leg])
    return journeys


def continues(journey, leg):
    last = journey[-1]
    soon = (
        leg.board - last.alight <= timedelta(minutes=30)
        if last.alight
        else leg.board - last.board <= timedelta(minutes=60)
    )
    near = (metres(last.destination, leg.origin) or 0) <= 1000
    same_route = leg.route is not None and leg.route == last.route
    returns = same_place(leg.destination, last.origin) or same_place(leg.destination, journey[0].origin)
    return soon and near and not same_route and not returns


def entropy(values):
    counts = Counter(values).values()
    return -sum(n / len(values) * log2(n / len(values)) for n in counts) / log2(len(counts)) if len(counts) > 1 else 0


def route_sequence(journey):
    return tuple(
        leg.route or (GROUP.get(leg.origin, object()), GROUP.get(leg.destination, object())) for leg in journey
    )


def commonest(values):
    # Counter keeps the order of first sight, and most_common keeps that order in a tie.
    return next((value for value, _ in Counter(values).most_common(1)), None)


def describe(journeys, working_days):
    days = defaultdict(list)
    for journey in journeys:
        if day_of(journey[0].board) in working_days:
            days[day_of(journey[0].board)].append(journey)
    if not days:
        return None
    firsts, lasts, home_ends, away_ends, mirrored = [], [], [], [], 0
    for day in days.values():
        first, last = day[0], day[-1]
        if len(day) > 1 or 4 <= first[0].board.hour < 12:
            firsts.append(first)
            home_ends.append(first[0].origin)
            away_ends.append(first[-1].destination)
        if len(day) > 1 or not 4 <= first[0].board.hour < 12:
            lasts.append(last)
            home_ends.append(last[-1].destination)
            away_ends.append(last[0].origin)
        mirrored += (
            len(day) > 1
            and same_place(first[0].origin, last[-1].destination)
            and same_place(first[-1].destination, last[0].origin)
        )

    def commonest_place(ends, but=None):
        known = [GROUP[stop] for stop in ends if stop in GROUP]
        place = commonest([group for group in known if group != but])
        by_chance = known.count(place) < 4 and 3 * known.count(place) < len(ends) - len(known)
        return None if by_chance else place

    home_group = commonest_place(home_ends)
    others = [GROUP[stop] for stop in home_ends if stop in GROUP and GROUP[stop] != home_group]
    stand_in = commonest(others) if others.count(commonest(others)) >= 4 else None
    work_group = commonest_place(away_ends, home_group) or stand_in
    away_ends = [GROUP[stop] for stop in away_ends if stop in GROUP]
    used = [stop for day in days.values() for journey in day for stop in (journey[0].origin, journey[-1].destination)]
    home, work = (
        commonest([stop for stop in used if group and GROUP.get(stop) == group]) for group in (home_group, work_group)
    )

    def where(stop):
        for anchor in (home, work):
            if same_place(stop, anchor):
                return anchor
        near = [anchor for anchor in (home, work) if metres(stop, anchor) is not None and metres(stop, anchor) <= 500]
        return min(near, key=lambda anchor: metres(stop, anchor), default=None)

    def commutes(journey):
        if home is None or work is None:
            return False
        stops, routes = (journey[0].origin, journey[-1].destination), (journey[0].route, journey[-1].route)
        ends = [where(stop) for stop in stops]
        for end, other in ((0, 1), (1, 0)):
            aim = work if ends[other] == home else home
            if ends[other] and not ends[end] and routes[end] and stops[end] in GROUP:
                ends[end] = aim if metres(stops[end], aim) <= min(1000, metres(home, work) / 2) else None
        return set(ends) == {home, work}

    # Where an end is unknown, boardings and routines count too. Other tests hold those.
    whole = all(stop in GROUP for journey in journeys for stop in (journey[0].origin, journey[-1].destination))
    commuting = {"commuting_days": sum(any(map(commutes, day)) for day in days.values())} if whole else {}
    return {
        "n_day": len(days),
        "n_trip": sum(map(len, days.values())),
        "n_route": sum(n for part in (firsts, lasts) for _, n in Counter(map(route_sequence, part)).most_common(2)),
        "n_symmetry": mirrored,
        "e_time": sum(entropy([journey[0].board.hour for journey in part]) for part in (firsts, lasts)) / 2,
        "e_place": entropy(away_ends) if away_ends else None,
        "home_stop": home,
        "work_stop": work,
        **commuting,
    }
