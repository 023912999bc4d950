from dataclasses import replace
from typing import Any

from ...core.model.settings import settings_of
from ..framework import Algorithm, Call, parameters


class ImportRecords(Algorithm):
    """Reads an agency's records into clean legs, one for each ride.

    It pairs entries with exits, matches and groups the stops, and settles the working days. Every row is either kept
    or dropped for one stated reason, such as a missing card, a repeated tap or a staff card.

    The table carries the stops, the calendar and the settings with it, so later steps need not be told again.
    """

    TITLE = "Import records"
    GROUP = "prepare"
    TAGS = "csv,parquet,taps,clean,legs,tides"

    def declare(self) -> list[Any]:
        return [
            *parameters.records(),
            *parameters.settings(*settings_of("stops", "records", "machine"), "table_encoding"),
            parameters.table_output("Legs"),
            parameters.file_output(
                "DROPPED", "Dropped rows", "Each dropped row with its reason. It names cards.", parameters.PARQUET, True
            ),
            *parameters.figures(ROWS_READ="Rows read", ROWS_KEPT="Rows kept", LEGS="Legs"),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ...core.ingest.quality import balance_sentence
        from ...core.model import steptables
        from ...core.network.matching import route_stops
        from ...core.reuse import import_on_timetable
        from ...core.riders.verdicts.judge import note_card_types
        from ..inputs import network

        source = network.source(call)
        outputs: dict[str, Any] = {"OUTPUT": str(call.output())}
        with call.into_file() as (path, job):
            with job.stage(None, 0.4):
                records, timetable = import_on_timetable(source, call.settings, job, call.described_inputs())
            if timetable:
                records.dataset = replace(records.dataset, route_stops=route_stops(timetable, records.dataset))
            with job.stage("Cleaning and writing the legs", 1):
                legs = records.parts.then(steptables.flatten)
                facts = steptables.write_table(path, "legs", legs, records.dataset, job, records.finish).facts
            note_card_types(records.dataset, job)
            if call.is_given("DROPPED"):
                with call.into_file("DROPPED") as (dropped, _):
                    records.write_dropped(dropped)
                outputs["DROPPED"] = str(call.output("DROPPED"))
        call.feedback.pushInfo(balance_sentence(facts))
        return outputs | {"ROWS_READ": facts["rows_read"], "ROWS_KEPT": facts["rows_kept"], "LEGS": facts["legs"]}
