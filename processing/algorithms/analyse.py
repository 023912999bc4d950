from __future__ import annotations

from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingOutputHtml

from ...core.model.settings import settings_of
from ..framework import parameters
from ..framework.algorithm import Algorithm
from ..framework.resources import tr

if TYPE_CHECKING:
    from ..framework.call import Call

EVERYDAY = ("holidays", "country", "segments", "min_cards", "title")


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
        elsewhere = settings_of("regions", "profiles", "periods")
        return [
            *parameters.records(),
            *parameters.zones(),
            parameters.survey(optional=True),
            parameters.model(),
            *parameters.advanced([*parameters.regions(), *parameters.zone_data()]),
            *parameters.settings(*(name for name in settings_of() if name not in elsewhere), everyday=EVERYDAY),
            parameters.folder_output(
                "Result folder", "An earlier result in it is replaced once the new one is complete."
            ),
            QgsProcessingOutputHtml("REPORT", tr("Report")),
            *parameters.figures(CARDS="Cards", COMMUTERS="Commuters", SEGMENTS="Segments"),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ...core.ingest.quality import balance_sentence
        from ...core.pipeline import Inputs, analyse
        from ...core.render.findings import findings
        from ...core.render.summary import read_summary
        from ...core.reuse import Source
        from ..inputs import land, reading
        from ..outputs import loading, results

        survey, classifier = reading.survey_or_classifier(call)
        stops, places = reading.stops(call), reading.places(call)
        source = Source(*reading.records(call), stops, land.refuse_swapped)
        inputs = Inputs(source, places, survey, classifier, call.described_inputs())
        geopackage = call.output() / results.GEOPACKAGE
        with ExitStack() as open_layers, call.into_folder(results.ALWAYS_WRITTEN) as (staging, job):
            present = partial(results.write_results, parameters=call.choices(), path_of=staging.path, job=job)
            found = analyse(inputs, call.settings, staging, job, present)
            open_layers.enter_context(loading.released(call.context.project(), geopackage))
        summary = read_summary(call.output())
        themes = {theme.name: theme for theme in results.themes_in(summary, found.tables)}
        for height, theme in enumerate(themes[name] for name in ("workplaces", "homes", "routes_0")):
            loading.load_later(call, geopackage, found.tables[theme.table], theme, height)
        for sentence in (balance_sentence(summary), *findings(summary, found.tables)):
            call.feedback.pushInfo(sentence)
        call.feedback.pushInfo(
            "Seconds: " + "; ".join(f"{stage} {seconds:.2f}" for stage, seconds in job.seconds.items())
        )
        figures = {name.upper(): summary[name] for name in ("cards", "commuters", "segments")}
        return {"OUTPUT": str(call.output()), "REPORT": str(call.output() / results.REPORT), **figures}
