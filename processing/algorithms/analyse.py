from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.settings import settings_of
from .. import parameters
from ..algorithm import Algorithm

if TYPE_CHECKING:
    from ..call import Call


class Analyse(Algorithm):
    """Finds who commutes, where they live and work, and when and how they travel, from a month of smart card records.

    It needs the records, and the stops unless the records hold coordinates. With a survey it trains a classifier,
    with a saved one it applies that, and with neither it uses a rule: travel between home and workplace on 45% of
    working days. Commuters are then divided into segments by when they travel.

    All that names a card goes into the folder private. Everything else in the output can be handed on: it holds no
    card id and no count of cards under the smallest count to publish.
    """

    TITLE = "Analyse commuters"
    GROUP = "start"
    TAGS = "analyze,home,workplace,segments,routes,all"

    def declare(self) -> list[Any]:
        return [
            *parameters.records(),
            *parameters.zones(),
            parameters.survey(optional=True),
            parameters.model(),
            *parameters.settings(*settings_of()),
            parameters.folder_output(
                "Result folder", "An earlier result in it is replaced once the new one is complete."
            ),
            *parameters.figures(CARDS="Cards", COMMUTERS="Commuters", SEGMENTS="Segments"),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ...core.analysis import Inputs, analyse
        from .. import reading, results

        survey, classifier = reading.survey_or_classifier(call)
        given: dict[str, Any] = {
            "stops": reading.stops(call),
            "zones": reading.optional_features(call, "ZONES"),
            "zone_id_field": call.value("ZONE_ID_FIELD"),
            "survey": survey,
            "classifier": classifier,
        }
        inputs = Inputs(*reading.records(call), **given, described=call.described_inputs())
        with call.into_folder(results.ALWAYS_WRITTEN) as (staging, job):
            with job.stage(None, 0.9):
                found = analyse(inputs, call.settings, staging.path, job)
            results.write_results(found, staging.path, job)
        results.announce(call, found, job)
        facts = found.study.facts
        return {
            "OUTPUT": str(call.output()),
            **{name.upper(): facts[name] for name in ("cards", "commuters", "segments")},
        }
