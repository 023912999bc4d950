"""Settle which network a run has: a timetable, a layer of lines, or what the records show."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from ..base.arrays import Array, sampled_cards
from ..base.errors import InputError
from ..base.job import Job
from ..base.partitions import Parts
from ..ingest.stops.stoptable import StopTable, stops_of_all
from ..model.dataset import Dataset
from ..model.legs import Cards, Legs
from ..model.network import Network
from .derived.fromlayer import LineLayer, network_from_layer
from .derived.fromrecords import network_from_records
from .feeds.files import FeedFiles
from .feeds.reading import Feed, read_feed
from .matching import fitted, refuse_other_city, timetable_for

T = TypeVar("T")

# Lines are worked out from whole cards with about this many legs. Names and directions need far fewer.
LEGS_FOR_LINES, LEGS_FOR_NAMES = 3_000_000, 200_000


@dataclass(frozen=True)
class Timetable:
    feeds: Sequence[Feed]
    is_implied: bool

    def trip_ids(self) -> Array:
        return np.concatenate([feed.network.trips.trip_id for feed in self.feeds])

    def network(self, dataset: Dataset, sample: Legs, job: Job) -> Network | None:
        network = self.unfitted(dataset, sample, job)
        return self.fitted(network, dataset, sample, job) if network else None

    def unfitted(self, dataset: Dataset, sample: Legs, job: Job) -> Network | None:
        """The first half of `network`, which taps without stops need in order to get them."""
        return _unless_unusable(lambda: timetable_for(self.feeds, dataset, sample, job), self.is_implied, job)

    def fitted(self, network: Network, dataset: Dataset, sample: Legs, job: Job) -> Network | None:
        source = " and ".join(feed.name for feed in self.feeds)
        return _unless_unusable(lambda: fitted(network, dataset, sample, source, job), self.is_implied, job)


@dataclass(frozen=True)
class FeedSource:
    """The feeds of a run. One that was given only as the stops `is_implied`, and is passed over if it is unusable."""

    feeds: Sequence[FeedFiles]
    datum: str = "wgs84"
    is_implied: bool = False

    def read(self, stops: StopTable | None, job: Job) -> Timetable | None:
        def read() -> Timetable:
            feeds = [read_feed(files, job, self.datum) for files in self.feeds]
            if stops:
                refuse_other_city(feeds, stops.ungrouped())
            return Timetable(feeds, self.is_implied)

        with job.stage("Reading the timetable", 0.05):
            return _unless_unusable(read, self.is_implied, job)

    def stops(self) -> StopTable:
        return stops_of_all([files.stops(self.datum) for files in self.feeds])


def implied_by(stops: StopTable, datum: str = "wgs84") -> FeedSource | None:
    """A whole feed that is given as the stops is the timetable too."""
    if not stops.feed:
        return None
    files = FeedFiles.named(stops.feed, next(iter(stops.feed.values())).path)
    return None if files.lacks else FeedSource([files], datum, is_implied=True)


def _unless_unusable(work: Callable[[], T], is_implied: bool, job: Job) -> T | None:
    try:
        return work()
    except InputError as error:
        if not is_implied:
            raise
        job.note("Of the feed given as STOPS, only the stops were used. {why}", why=str(error))
        return None


def derived_network(
    layer: LineLayer | None, legs: Parts[tuple[Cards, Legs]], dataset: Dataset, job: Job
) -> Network | None:
    """Return the network of a run without a timetable, or None if there is no layer and the records show no line."""
    if not layer and not (dataset.routes and dataset.settings.infer_lines):
        return None
    with job.stage(None, 0.5):
        sample = sample_of(legs, dataset, LEGS_FOR_LINES, job)
    network = network_from_layer(layer, sample, dataset, job) if layer else network_from_records(sample, dataset, job)
    return network and fitted(network, dataset, sample, layer.features.source if layer else "the records", job)


def sample_of(legs: Parts[tuple[Cards, Legs]], dataset: Dataset, size: int, job: Job) -> Legs:
    """Return all the legs of some cards, about `size` in all. Which cards they are depends only on their ids."""
    every = max(dataset.facts["legs"] // size, 1)
    parts = legs.then(lambda part: part[1].take(sampled_cards(part[0].card_id, every)[part[1].card])).collect(job)
    starts = np.cumsum([0, *(int(part.card.max(initial=0)) + 1 for part in parts)]).tolist()
    return Legs.joined([replace(part, card=part.card + start) for part, start in zip(parts, starts, strict=False)])
