from contextlib import ExitStack
from functools import partial
from typing import Any

from qgis.core import QgsProcessingOutputFile, QgsProcessingOutputHtml

from ...core.analyses import all_settings
from ...core.model.settings import settings_of
from ..framework import Algorithm, Call, parameters
from ..framework.resources import tr

EVERYDAY = ("holidays", "country", "segments", "min_cards", "title", "language")


class Analyse(Algorithm):
    """Finds who commutes, where they live and work, and when and how they travel, from a month of smart card records.

    It needs the records, and the stops unless the records hold coordinates. With a survey it trains a classifier,
    with a saved one it applies that, and with neither it uses a rule: travel between home and workplace on 45% of
    working days. Commuters are then divided into segments by when they travel. With a timetable or a layer of lines, it
    also gives the load on each link of each line.

    Under five working days, or with ids that keep changing, it gives no commuters, and all that needs none: ridership,
    the journey matrix, loads and transfers.

    The exact figures, and all that names a card, go into the folder private. Everything else in the output can be
    handed on: its small counts are left out, and the others are blurred by a card or two.
    """

    TITLE = "Analyse commuters"
    GROUP = "start"
    TAGS = "analyze,home,workplace,segments,routes,all"

    def declare(self) -> list[Any]:
        elsewhere = settings_of("regions", "profiles", "periods")
        return [
            *parameters.records(),
            *parameters.lines(),
            *parameters.zones(),
            parameters.survey(optional=True),
            parameters.model(),
            parameters.counts_file(),
            *parameters.equity(),
            *parameters.base_map(),
            *parameters.advanced([*parameters.regions(), *parameters.zone_data()]),
            *parameters.settings(*EVERYDAY, everyday=EVERYDAY),
            *parameters.grouped_settings([name for name in all_settings() if name not in (*elsewhere, *EVERYDAY)]),
            parameters.folder_output(
                "Result folder", "An earlier result in it is replaced once the new one is complete."
            ),
            QgsProcessingOutputHtml("REPORT", tr("Report")),
            QgsProcessingOutputFile("BRIEF", tr("Brief")),
            *parameters.figures(CARDS="Cards", COMMUTERS="Commuters", SEGMENTS="Segments"),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ...core.ingest.quality import balance_sentence
        from ...core.model.result import EXACT, PUBLIC
        from ...core.pipeline import Inputs, analyse
        from ...core.render.findings import all_themes, findings, main_maps
        from ..inputs import network, reading
        from ..outputs import loading, results

        survey, classifier = reading.survey_or_classifier(call)
        places, lines, counts = reading.places(call), network.line_layer(call), reading.counts(call)
        source = network.source(call)
        inputs = Inputs(source, places, survey, classifier, call.described_inputs(), call.choices(), lines, counts)
        with ExitStack() as open_layers, call.into_folder(results.ALWAYS_WRITTEN) as (staging, job):
            write = partial(results.write_outcome, path_of=staging.path, job=job, base=reading.base_map(call))
            found = analyse(inputs, call.settings, staging, job, write)
            for files in (EXACT, PUBLIC):
                open_layers.enter_context(loading.released(call.context.project(), call.output() / files.geopackage))

        themes = {theme.name: theme for theme in all_themes(found.exact)}
        group = loading.group_name(call.output(), True)
        starts, ends, travel = main_maps(found.exact)
        for height, theme in enumerate(themes[name] for name in (ends, starts, travel)):
            table = found.exact.tables[theme.table]
            loading.load_later(call, call.output() / EXACT.geopackage, table, theme, height, group)
        summary = found.public.summary
        for sentence in (balance_sentence(summary), *findings(found.public)):
            call.feedback.pushInfo(sentence)
        timings = "; ".join(f"{stage} {seconds:.2f}" for stage, seconds in job.seconds.items())
        call.feedback.pushInfo("Seconds: " + timings)
        figures = {
            "CARDS": summary["cards"],
            "COMMUTERS": summary.get("commuters"),
            "SEGMENTS": summary.get("segments"),
        }
        paths = {"OUTPUT": "", "REPORT": results.REPORT, "BRIEF": results.BRIEF}
        return {name: str(call.output() / file) for name, file in paths.items()} | figures
