from typing import Any

from ...core.model.settings import settings_of
from ..framework import Algorithm, Call, parameters


class SegmentCommuters(Algorithm):
    """Divides commuters into segments by the weekdays and hours at which they travel.

    Latent Dirichlet allocation finds the patterns, and each commuter joins the one that explains most of their
    journeys. Segments are numbered from the earliest and named from their peaks.

    Unless you fix their number, it is the smallest that fits well and that repeats on separate halves of the commuters.
    """

    TITLE = "Segment commuters"
    GROUP = "segment"
    TAGS = "lda,topics,cluster,departure time"

    def declare(self) -> list[Any]:
        return [
            parameters.cards("Identify commuters"),
            *parameters.settings(*settings_of("segments", "machine"), "min_cards", "seed"),
            parameters.table_output("Cards with segments"),
            *parameters.figures(SEGMENTS="Segments"),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ...core.base.partitions import spool
        from ...core.model import steptables
        from ...core.riders.segments.segmentation import segment

        table = call.table("CARDS", "commuters")
        with call.into_file() as (path, job):
            with job.stage(None, 0.15):
                cards = spool(table.cards(job), job)
            with job.stage(None, 0.7):
                commuters, dataset = segment(cards, table.dataset, job)
            steptables.write_table(path, "segments", commuters.add_to(cards, "segment"), dataset, job)
        for number, name in enumerate(dataset.segments["segment_names"], 1):
            call.feedback.pushInfo(f"{number}: {name}")
        return {"OUTPUT": str(call.output()), "SEGMENTS": dataset.segments["segments"]}
