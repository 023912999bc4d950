from typing import Any

from qgis.core import QgsProcessingParameterBoolean

from ...core.model.settings import MAX_SAMPLE_CARDS, MIN_SAMPLE_CARDS, SAMPLE_CARDS, settings_of
from ..framework import Algorithm, Call, parameters
from ..framework.resources import tr


class SampleData(Algorithm):
    """Makes up a city to try the plugin on: a month of records, stops, a timetable, zones, house sales and a survey.

    Its riders follow the six patterns of the Beijing dataset, and it has what troubles real data: transfers, night
    workers, people who work some days at home, busy riders who do not commute, dirty rows and wrong answers.
    2025-05-01 is its holiday. truth.parquet says who really commutes, and from where to where, and truth-loads.csv how
    many really ride each link.

    Given a timetable of your own, it puts the made-up riders on that network, so that you can try the plugin on your
    lines before you have any card data.

    A card makes about 21 rows, and a million rows take about 75 MB.
    """

    TITLE = "Make a sample city"
    GROUP = "start"
    TAGS = "demo,example,synthetic,test data"

    def declare(self) -> list[Any]:
        cards = parameters.number("CARDS", "Cards", SAMPLE_CARDS, MIN_SAMPLE_CARDS, MAX_SAMPLE_CARDS)
        later = QgsProcessingParameterBoolean("LATER", tr("A later period"), False)
        return [
            parameters.described(cards, "The city's streets and lines grow with it. Beijing's month had 15 million."),
            parameters.described(
                later, 'The same riders two months on, some of whom have moved, to try "Compare periods" on.'
            ),
            *parameters.timetable("GTFS feeds to put the riders on. Left empty, the city is made up too."),
            parameters.described(
                parameters.number("POSITION_SECONDS", "Buses report their position every (s)", 0, 0, 300),
                "Above 0, it also writes taps.csv, which names buses in place of their stops, and vehicle_locations.csv. "
                "At 30 seconds that file takes some gigabytes.",
                advanced=True,
            ),
            *parameters.settings("seed", "table_encoding", *settings_of("machine")),
            parameters.folder_output(
                "Folder for the city", "It gets records.csv, stops.csv, feed.zip, zones.geojson and the rest."
            ),
            *parameters.figures(ROWS="Rows of records"),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ...core.sample.city import FILES, RIDER_FILES, write_city
        from ..inputs import network

        source = network.feeds(call)
        with call.into_folder(RIDER_FILES if source else FILES) as (staging, job):
            timetable = source.read(None, job) if source else None
            cards, later = call.value("CARDS", "Int"), call.value("LATER", "Bool")
            rows = write_city(
                staging.path,
                cards,
                call.settings.seed,
                job,
                later=later,
                position_seconds=call.value("POSITION_SECONDS", "Int"),
                feeds=timetable.feeds if timetable else (),
            )
        return {"OUTPUT": str(call.output()), "ROWS": rows}
