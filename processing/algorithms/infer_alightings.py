from typing import Any

from ...core.model.settings import settings_of
from ..framework import Algorithm, Call, parameters


class InferAlightings(Algorithm):
    """Gives legs without an exit their likeliest end.

    A leg ends near the card's next boarding, and a day's last near the day's first, at a stop of the route that it
    rode. Failing that, it ends where the card usually goes from there, or near the next day's first boarding. The
    column inferred names the rule. The weakest ends are marked guess, and never count toward a card's commuting.

    A route's stops come from the records, and from the GTFS feed if one was imported with them. Where some exits
    are known, a sample of them is hidden and inferred again, to measure the accuracy on your own data.
    """

    TITLE = "Infer alightings"
    GROUP = "prepare"
    TAGS = "exits,destinations,trip chaining,entry only"

    def declare(self) -> list[Any]:
        return [
            parameters.table("LEGS", "Legs", "Import records"),
            *parameters.timetable("One or more GTFS feeds. With them, exits lie downstream and get a time."),
            *parameters.settings("walk_metres", "table_encoding", *settings_of("machine")),
            parameters.table_output("Legs with inferred ends"),
            *parameters.figures(INFERRED="Ends inferred", ACCURACY="Share of hidden ends put within 500 m"),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ...core.ingest.quality import inference_advice
        from ...core.model import steptables
        from ...core.model.legs import Legs
        from ...core.network.placing import Placer
        from ...core.riders import percard
        from ...core.riders.services import Services, calls_in
        from ..inputs.network import timetable_of

        table, tallies = call.table("LEGS", "legs"), percard.Tallies()
        dataset = table.dataset
        with call.into_file() as (path, job):
            legs = table.rows(Legs, job)
            network = timetable_of(call, table, legs, job)
            with job.stage(None, 0.2):
                calls = legs.then(lambda part: calls_in(part[1], dataset)).collect(job)
                services = Services.of(calls, dataset, Placer(network, dataset) if network else None)
            inferred = percard.infer(legs, services, tallies).then(steptables.flatten)
            written = steptables.write_table(path, "legs", inferred, dataset, job, lambda: tallies.added_to(dataset))
        facts = written.facts
        check = facts["inference_check"]
        call.feedback.pushInfo(inference_advice(check))
        ends = sum(facts["inferred_ends"].values())
        return {"OUTPUT": str(call.output()), "INFERRED": ends, "ACCURACY": check and check["right_share"]}
