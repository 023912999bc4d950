"""Run the steps from legs to cards on every partition: infer exits, chain journeys, and describe each card."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from ..base.arrays import sampled_cards
from ..base.partitions import Columns, Parts
from ..model.dataset import Dataset
from ..model.legs import Cards, Inference, Journeys, Legs
from .arrivals import on_their_stops, with_arrivals
from .cardtable import describe_cards
from .exits import WEAK_RULES, check_inference, infer_alightings, right_share_name
from .journeys import chain_journeys
from .services import Services

CHECKED_LEGS, MIN_CHECKED_LEGS = 100_000, 100


class Tallies:
    """Counts that partitions add to as they pass, each on its own thread."""

    def __init__(self) -> None:
        self._parts: dict[str, list[dict[str, int]]] = defaultdict(list)

    def add(self, topic: str, counts: dict[str, int]) -> None:
        self._parts[topic].append(counts)

    def added_to(self, dataset: Dataset) -> Dataset:
        totals = {
            topic: {name: sum(part[name] for part in parts) for name in parts[0]}
            for topic, parts in self._parts.items()
        }
        facts = dataset.facts.copy()
        if "chain" in totals:
            facts["journeys"] = totals["chain"]["journeys"]
        if "ends" in totals:
            inferred = {rule: count for rule, count in totals["ends"].items() if count}
            facts |= {"inferred_ends": inferred, "exits_inferred": bool(inferred), "inference_check": None}
            if (check := totals["check"])["legs"] >= MIN_CHECKED_LEGS:
                shares = {f"{name}_share": round(check[name] / check["legs"], 4) for name in ("inferred", "right")}
                for rule in (own for own in WEAK_RULES if check[own.name] >= MIN_CHECKED_LEGS):
                    shares[right_share_name(rule)] = round(check[f"{rule.name} right"] / check[rule.name], 4)
                facts["inference_check"] = {"legs": check["legs"], **shares}
            facts.pop("timed_ends", None)
        if "arrivals" in totals:
            facts["timed_ends"] = totals["arrivals"]["timed_ends"]
        return replace(dataset, facts=facts)


def infer(legs: Parts[tuple[Cards, Legs]], services: Services, tallies: Tallies) -> Parts[tuple[Cards, Legs]]:
    """Return the partitions of legs with exits inferred, and add the counts to `tallies` as each is read.

    The inference is also tested against the recorded exits of a fixed sample of cards.
    """
    dataset = services.dataset
    every = max(dataset.facts["rows_kept"] // CHECKED_LEGS, 1)

    def step(part: tuple[Cards, Legs]) -> tuple[Cards, Legs]:
        cards, rides = part
        sampled = sampled_cards(cards.card_id, every)
        tallies.add("check", check_inference(rides.take(sampled[rides.card]), services))
        rides = infer_alightings(rides, services)
        if services.placer:
            rides = on_their_stops(rides, services.placer) if dataset.stops.is_cell.any() else rides
            rides, timed = with_arrivals(rides, services.placer)
            tallies.add("arrivals", {"timed_ends": timed})
        counts = np.bincount(rides.inferred, minlength=len(Inference)).tolist()
        tallies.add("ends", {rule.name.lower(): counts[rule] for rule in Inference if rule})
        return cards, rides

    return legs.then(step)


def chain(legs: Parts[tuple[Cards, Legs]], dataset: Dataset, tallies: Tallies) -> Parts[tuple[Cards, Journeys]]:
    def step(part: tuple[Cards, Legs]) -> tuple[Cards, Journeys]:
        journeys = chain_journeys(part[1], dataset)
        tallies.add("chain", {"journeys": len(journeys)})
        return part[0], journeys

    return legs.then(step)


def describe(journeys: Parts[tuple[Cards, Journeys]], dataset: Dataset) -> Parts[Columns]:
    return journeys.then(lambda part: describe_cards(*part, dataset))
