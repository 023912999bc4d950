"""Check that a network suits the records, and find how they use it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.spatial import cKDTree

from ..base import geodesy
from ..base.arrays import UNKNOWN, Array, following
from ..base.errors import InputError
from ..base.job import Job
from ..base.messages import say
from ..model.dataset import Dataset
from ..model.legs import GATED_MODES, Inference, Legs
from ..model.network import Fit, Network
from ..model.stops import Stops
from .feeds.assembling import assemble
from .feeds.reading import Feed
from .limits import refuse_too_large
from .naming import lines_named, named_as_recorded
from .nearby import SAME_CITY_METRES
from .placing import Placer

# A rail line's name tells only the gate if more than this share of its legs end on other lines.
OFF_LINE_SHARE = 0.05
# A word for a direction is trusted if this share of at least so many legs agree on what it means.
AGREEING_SHARE, AGREEING_LEGS = 0.75, 10


def timetable_for(feeds: Sequence[Feed], dataset: Dataset, sample: Legs, job: Job) -> Network:
    """Return the feeds' network on the records' days, with its lines named as the records name them.

    `sample` holds all the legs of some cards.
    """
    refuse_other_city(feeds, dataset.stops)
    named, namesakes = named_as_recorded(feeds, dataset, sample, job)
    return replace(assemble(named, dataset.calendar, dataset.settings, job), fit=Fit(namesakes=namesakes))


def refuse_other_city(feeds: Sequence[Feed], stops: Stops, parameter: str = "TIMETABLE") -> None:
    tree = cKDTree(stops.points[:-1][stops.is_placed])
    for feed in feeds if tree.n else ():
        points = feed.network.points[np.unique(feed.network.calls.platform)]
        if np.isinf(tree.query(points, distance_upper_bound=SAME_CITY_METRES)[0]).all():
            lon, lat = geodesy.centre_of(feed.network.platforms.lon, feed.network.platforms.lat)
            raise InputError(
                f"{feed.name} is the timetable of another place: its stops are round latitude {lat:.2f}, longitude "
                f"{lon:.2f}, and the records' round {stops.plane.lat:.2f}, {stops.plane.lon:.2f}. Give the feed of the "
                f"records' city as {parameter}."
            )


def fitted(network: Network, dataset: Dataset, sample: Legs, source: str, job: Job) -> Network:
    """Return the network with its `Fit` to the records. It is refused if none of the sample's legs can be on it."""
    refuse_too_large(network, source)
    if not (dataset.directions or network.lines.is_rail.any() or not np.isin(network.lines.name, dataset.routes).any()):
        return network
    placer = Placer(replace(network, fit=Fit(namesakes=network.fit.namesakes)), dataset)
    requests = placer.requests(sample)
    if not placer.serves(requests).any():
        raise InputError(_no_line_matches(network, dataset, source))
    is_recorded = (dataset.stops.group_of(sample.alight_stop) != UNKNOWN) & (sample.inferred == Inference.NONE)
    is_direct = np.zeros(len(sample), bool)
    is_direct[placer.finder.between(requests.service, requests.origin, requests.destination).ride] = True
    counted = np.flatnonzero(is_recorded & (requests.service != UNKNOWN) & (requests.service < placer.rail))
    legs, direct = (np.bincount(requests.service[counted], own, placer.rail) for own in (None, is_direct[counted]))
    ends_on_line = np.where(legs == 0, UNKNOWN, legs - direct <= OFF_LINE_SHARE * legs)
    # A gate's line serves some riders all the way, so one quiet line does not outweigh the rest of its system.
    is_gate = network.lines.is_rail & (ends_on_line == 0)
    if legs[is_gate].sum() > legs[network.lines.is_rail].sum() / 2:
        ends_on_line[network.lines.is_rail & (legs < AGREEING_LEGS * 10)] = 0
    if is_gate.any():
        why = say("Many of their legs end at a station of another line.")
        job.guess(
            "The rail lines in the records",
            say("The gates' lines, so each leg takes the quickest path"),
            why,
            say(say('"route" in a format file')),
        )
    directions = _directions(placer, sample, is_recorded, job) if dataset.directions else {}
    return replace(network, fit=Fit(ends_on_line.tolist(), directions, network.fit.namesakes))


def route_stops(network: Network, dataset: Dataset) -> list[list[int]]:
    """Return the pairs of one of the records' lines and a stop that it serves."""
    placer = Placer(network, dataset)
    names = network.lines.name[placer.namesakes.main_of_line]
    route = lines_named(names, dataset.routes)[network.patterns.line[network.pattern_of_call]]
    pairs = np.column_stack([route, placer.stop_of_call])
    return np.unique(pairs[pairs.min(axis=1) != UNKNOWN], axis=0).tolist()


def _directions(placer: Placer, sample: Legs, is_recorded: Array, job: Job) -> dict[str, dict[str, int]]:
    """Learn what the records' words for directions mean, from the way that legs go to their exit or next boarding."""
    network, words = placer.network, placer.dataset.directions
    goes_to = np.where(following(sample.card) == sample.card, following(sample.board_stop), UNKNOWN)
    requests = placer.requests(replace(sample, alight_stop=np.where(is_recorded, sample.alight_stop, goes_to)))
    ways = placer.guesser.between(requests.service, requests.origin, requests.destination)
    pattern = network.patterns.take(network.pattern_of_call[ways.first])
    seen = pd.DataFrame({"line": pattern.line, "word": sample.direction[ways.ride], "direction": pattern.direction})

    def meanings(by: list[str]) -> pd.Series:
        votes = seen[seen["word"] != UNKNOWN].groupby(by)["direction"].agg(["mean", "size"])
        votes = votes[votes["size"] >= AGREEING_LEGS]["mean"]
        return votes.round().where(np.maximum(votes, 1 - votes) >= AGREEING_SHARE, UNKNOWN).astype(int)

    usual = {words[word]: int(direction) for word, direction in meanings(["word"]).items()}
    known = {str(name): dict(usual) for name in network.lines.name}
    for (line, word), direction in meanings(["line", "word"]).items():
        known[network.lines.name[line]][words[word]] = int(direction)
    # A column that has no word for each of the two directions is about something else.
    known = {line: of_line for line, of_line in known.items() if {0, 1} <= set(of_line.values())}
    if not known:
        job.note("The records' directions do not agree with where their riders go, so they were not used.")
    return known


def _no_line_matches(network: Network, dataset: Dataset, source: str) -> str:
    if not dataset.routes:
        return f"No leg boards at or near a stop of {source}. Check that it has the records' lines, or leave it out."
    if all(mode in GATED_MODES for mode in dataset.modes or [""]):
        return f"{source} has no rail line at the records' stations. Give the feed of their railway or metro."
    own = [name.removesuffix(f" in {source}") for name in network.lines.name[:4]]
    return (
        f"None of the records' {len(dataset.routes):,} lines is in {source}, or runs where its riders board. The records "
        f"have names such as {', '.join(dataset.routes[:4])}, and it has {', '.join(own)}. Give the network of these "
        'lines, or make the names agree: in a format file, "route" can take a part of a column by a "pattern".'
    )
