"""A private table of where each leg rode: a row for each vehicle that it took."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ..base.arrays import NO_TIME, UNKNOWN, stable_order
from ..base.job import Job
from ..base.partitions import Parts
from ..model import steptables
from ..model.calendar import service_day
from ..model.legs import DAY, Cards, Legs
from ..model.network import TIMETABLE
from ..network.placing import Placer
from .exits import is_doubtful

KINDS = {
    **{
        "card_id": "card",
        "board_time": "time",
        "inferred": "inference",
        "line": "line",
        "direction": "count",
        "trip": "trip",
    },
    **{
        "from_stop": "platform",
        "to_stop": "platform",
        "due_to_depart": "time",
        "due_to_arrive": "time",
        "km": "number",
    },
}


def write_rides(path: Path, legs: Parts[tuple[Cards, Legs]], placer: Placer, job: Job) -> None:
    network, dataset = placer.network, placer.dataset
    words = steptables.vocabularies(dataset)
    words |= {"line": network.lines.name, "trip": network.trips.trip_id, "platform": network.platforms.stop_id}
    paths = [job.new_path(".parquet") for _ in range(legs.count)]

    def write(index: int) -> None:
        cards, own = legs.read(index)
        own = replace(own, alight_stop=np.where(is_doubtful(own, dataset), UNKNOWN, own.alight_stop))
        stretches = placer.place(placer.requests(own))
        stretches = stretches.take(stable_order(stretches.leg))
        own, pattern = own.take(stretches.leg), network.patterns.take(network.trips.pattern[stretches.trip])
        is_scheduled = (stretches.shift == 0) & (network.source == TIMETABLE)
        midnight = service_day(own.board_time, dataset.settings).astype(np.int64) * DAY
        departs, arrives = (np.where(is_scheduled, midnight + second, NO_TIME) for second in stretches.times(network))
        columns = own.columns() | {
            **{"card_id": cards.card_id, "line": pattern.line, "direction": pattern.direction},
            "trip": np.where(is_scheduled, stretches.trip, UNKNOWN),
            **{"from_stop": network.calls.platform[stretches.first], "to_stop": network.calls.platform[stretches.last]},
            **{"due_to_depart": departs, "due_to_arrive": arrives},
            "km": np.round((network.call_metres[stretches.last] - network.call_metres[stretches.first]) / 1000, 3),
        }
        steptables.write_part(paths[index], columns, KINDS, words, job)

    job.map(write, range(legs.count))
    steptables.join_parts(paths, path, job)
