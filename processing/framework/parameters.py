"""Short ways to declare parameters, and those that several algorithms share."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingOutputNumber,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterPoint,
    QgsProcessingParameterString,
)

from ...core.analyses import all_settings
from ...core.base.languages import CODES
from ...core.model.settings import DATUMS, settings_of
from .resources import tr

PARQUET, JSON = "Parquet (*.parquet)", "JSON (*.json)"
TABLES = "Tables (*.csv *.txt *.tsv *.xlsx *.ods)"
# The settings that dialogs show at once. All others are among the advanced parameters.
EVERYDAY = (
    "direct_kmh",
    "move_metres",
    "title",
    "language",
    "sample_cards",
    "zone_classes",
    "holidays",
    "country",
    "segments",
    "min_cards",
)
STEP_TITLES = {
    "records": "Records",
    "stops": "Stops",
    **dict.fromkeys(("exits", "journeys"), "Journeys"),
    **dict.fromkeys(("indicators", "survey", "commuters"), "Commuters"),
    "segments": "Segments",
    "lines": "Network",
    "general": "Results",
    "machine": "Computer",
}
SourceType = Qgis.ProcessingSourceType
POINTS, LINES, POLYGONS = SourceType.VectorPoint, SourceType.VectorLine, SourceType.VectorPolygon


def existing_path(value: Any) -> Path | None:
    return Path(value) if isinstance(value, str | Path) and os.path.exists(value) else None  # noqa: PTH110


def described(parameter: Any, help_text: str, advanced: bool = False) -> Any:
    parameter.setHelp(tr(help_text))
    if advanced:
        parameter.setFlags(parameter.flags() | Qgis.ProcessingParameterFlag.Advanced)
    return parameter


def settings(*names: str, everyday: Sequence[str] = EVERYDAY) -> list[Any]:
    """Return a parameter for each named setting, with that setting's title, help, default and limits."""
    parameters, known = [], all_settings()
    for name in names:
        title, help_text, default = known[name].title, known[name].help, known[name].default
        if name == "language":
            parameter = QgsProcessingParameterEnum(
                name.upper(), tr(title), list(CODES), optional=True, usesStaticStrings=True
            )
        elif isinstance(default, bool):
            parameter = QgsProcessingParameterBoolean(name.upper(), tr(title), default)
        elif isinstance(default, str):
            parameter = QgsProcessingParameterString(name.upper(), tr(title), default or None, optional=True)
        else:
            parameter = number(name.upper(), title, default, *known[name].limits)
        parameter.setMetadata({"setting": name})
        parameters.append(described(parameter, help_text, advanced=name not in everyday))
    return parameters


def settings_in(algorithm: Any) -> dict[str, Any]:
    """Return an algorithm's parameters that are settings, by the setting's name. Others may share such a name."""
    return {name: item for item in algorithm.parameterDefinitions() if (name := item.metadata().get("setting"))}


def grouped_settings(names: Sequence[str]) -> list[Any]:
    """Return advanced parameters in the order of their steps, each with its step before its title.

    Processing has no other way to group them.
    """
    known = all_settings()
    heading = {name: STEP_TITLES.get(known[name].step, "Results") for name in names}
    order = list(dict.fromkeys(STEP_TITLES.values()))
    names = sorted(names, key=lambda name: order.index(heading[name]))
    parameters = settings(*names, everyday=())
    for name, parameter in zip(names, parameters, strict=True):
        parameter.setDescription(f"{tr(heading[name])}: {parameter.description()}")
    return parameters


def of_analysis(*modules: str) -> list[Any]:
    """Return the parameters of an algorithm that runs these analyses: their own settings and the common ones."""
    own = [name for name, setting in all_settings().items() if setting.step in modules]
    return [*settings(*own, "min_cards", *settings_of("machine")), exact()]


def exact() -> Any:
    help_text = (
        "Write the figures unblurred and with their small counts. They can expose a rider, so keep them private."
    )
    return described(QgsProcessingParameterBoolean("EXACT", tr("Exact figures, not to be handed on"), False), help_text)


def number(name: str, title: str, default: float, least: float, most: float) -> Any:
    kinds = Qgis.ProcessingNumberParameterType
    kind = kinds.Integer if isinstance(default, int) else kinds.Double
    return QgsProcessingParameterNumber(name, tr(title), kind, default, minValue=least, maxValue=most)


def file(name: str, title: str, help_text: str, file_filter: str, optional: bool = False) -> Any:
    # Without the second filter QGIS refuses any other ending, and a ready-made format's name has none.
    filters = f"{file_filter};;{tr('All files')} (*)"
    return described(QgsProcessingParameterFile(name, tr(title), optional=optional, fileFilter=filters), help_text)


def result_folder(name: str, title: str) -> Any:
    parameter = QgsProcessingParameterFile(name, tr(title), Qgis.ProcessingFileParameterBehavior.Folder)
    return described(parameter, 'A folder that "Analyse commuters" wrote.')


def table(name: str, title: str, made_by: str, optional: bool = False) -> Any:
    return file(name, title, f'The table that "{made_by}" writes.', PARQUET, optional)


def cards(made_by: str) -> Any:
    help_text = f'The table that "{made_by}" writes, or private/cards.parquet from a result folder.'
    return file("CARDS", "Cards", help_text, PARQUET)


def layer(name: str, title: str, help_text: str, kind: Any = SourceType.Vector, optional: bool = True) -> list[Any]:
    """Return a layer parameter, and a second parameter for its datum, which may be one of China's shifted ones."""
    source = QgsProcessingParameterFeatureSource(name, tr(title), [kind], optional=optional)
    return [described(source, help_text), datum(name, title)]


def datum(name: str, title: str) -> Any:
    choice = QgsProcessingParameterEnum(
        f"{name}_DATUM", tr(f"{title}: datum"), list(DATUMS), defaultValue=DATUMS[0], usesStaticStrings=True
    )
    help_text = "Choose gcj02 for coordinates from Amap or Tencent, and bd09 for Baidu's. Others need no change."
    return described(choice, help_text, advanced=True)


def field(name: str, title: str, parent: str, help_text: str, several: bool = False) -> Any:
    parameter = QgsProcessingParameterField(name, tr(title), None, parent, allowMultiple=several, optional=True)
    return described(parameter, help_text)


def table_output(title: str) -> Any:
    parameter = QgsProcessingParameterFileDestination("OUTPUT", tr(title), PARQUET)
    return described(parameter, "A Parquet table for the next step. It names cards, so keep it private.")


def file_output(name: str, title: str, help_text: str, file_filter: str, optional: bool = False) -> Any:
    parameter = QgsProcessingParameterFileDestination(name, tr(title), file_filter, None, optional, not optional)
    return described(parameter, help_text)


def folder_output(title: str, help_text: str) -> Any:
    return described(QgsProcessingParameterFolderDestination("OUTPUT", tr(title)), help_text)


def layer_output(name: str, title: str, help_text: str, kind: Any = SourceType.Vector, optional: bool = False) -> Any:
    return described(QgsProcessingParameterFeatureSink(name, tr(title), kind, None, optional, not optional), help_text)


def extra_output(name: str, title: str, help_text: str, kind: Any = SourceType.Vector) -> Any:
    """A layer output that is written only if the user asks for it."""
    return layer_output(name, title, help_text, kind, optional=True)


def figures(**titles: str) -> list[Any]:
    return [QgsProcessingOutputNumber(name, tr(title)) for name, title in titles.items()]


def records() -> list[Any]:
    files = QgsProcessingParameterMultipleLayers("RECORDS", tr("Records"), SourceType.File)
    help_text = "Smart card records: CSV, gzip, zip or Parquet files, a folder of them, or a pattern such as may/*.csv."
    return [
        described(files, help_text),
        file(
            "FORMAT",
            "Format of the records",
            "A format file that maps the records' columns to ours, or a ready-made one by name: beijing, shenzhen, sube "
            "or tides. Records in the standard layout, and TIDES, need none.",
            JSON,
            optional=True,
        ),
        *stops(optional=True),
        *timetable(
            "One or more GTFS feeds, each a zip or a folder. A whole feed that is given as the stops need not be given again."
        ),
        *vehicles(),
    ]


def vehicles() -> list[Any]:
    files = QgsProcessingParameterMultipleLayers("VEHICLES", tr("Vehicles' positions"), SourceType.File, optional=True)
    help_text = (
        "For taps that name a vehicle and no stop: TIDES's vehicle_locations or stop_visits, or any table of vehicle, time "
        "and position. Files, a folder or a pattern."
    )
    format_help = (
        "A format file that maps vehicle, time, and lat and lon or stop. TIDES and those plain names need none."
    )
    return [
        described(files, help_text),
        *advanced([file("VEHICLES_FORMAT", "Format of the positions", format_help, JSON, True)]),
    ]


def counts_file() -> Any:
    help_text = (
        "All boardings on an average working day, cash included: a table with the column boardings, and route, stop or "
        "mode. They scale the cards' figures to all riders."
    )
    return file("COUNTS", "Counts of all boardings", help_text, TABLES, optional=True)


def counts() -> list[Any]:
    return [counts_file(), *settings("sample_percent")]


def timetable(help_text: str = "One or more GTFS feeds, each a zip or a folder.") -> list[Any]:
    feeds = QgsProcessingParameterMultipleLayers("TIMETABLE", tr("Timetable"), SourceType.File, optional=True)
    return [described(feeds, help_text), datum("TIMETABLE", "Timetable")]


def lines() -> list[Any]:
    id_help = "The field that holds what the records call a line; found by itself if left empty."
    return [
        *layer("LINES", "Lines", "For a city without a GTFS feed: a layer with the course of each line.", LINES),
        described(field("LINES_ID_FIELD", "Line name field", "LINES", id_help), id_help, advanced=True),
    ]


def stops(optional: bool) -> list[Any]:
    help_text = "A layer, a table with latitude and longitude columns, or a GTFS feed."
    if optional:
        help_text += " Records that hold coordinates need none, and nor does a run with a timetable."
    return [
        *layer("STOPS", "Stops", help_text, optional=optional),
        field(
            "STOP_ID_FIELD",
            "Stop id field",
            "STOPS",
            "The field that holds what the records call a stop; found by itself if left empty. Choose two where a "
            "line and a number together make the id.",
            several=True,
        ),
        *advanced(
            [field("STOP_NAME_FIELD", "Stop name field", "STOPS", "The names to show; found by itself if left empty.")]
        ),
    ]


def zones(optional: bool = True) -> list[Any]:
    without = " Without them, hexagons are used." if optional else ""
    help_text = f"Polygons such as traffic zones or districts.{without}"
    id_help = "The field that tells the zones apart; found by itself if left empty."
    return [
        *layer("ZONES", "Zones", help_text, POLYGONS, optional),
        field("ZONE_ID_FIELD", "Zone id field", "ZONES", id_help),
    ]


def regions() -> list[Any]:
    centre = QgsProcessingParameterPoint("CENTRE", tr("Centre of the rings"), optional=True)
    help_text = "Larger areas, such as boroughs, to sum homes and workplaces by."
    return [
        *layer("REGIONS", "Regions", help_text, POLYGONS),
        field("REGION_ID_FIELD", "Region id field", "REGIONS", "Found by itself if left empty."),
        *settings("ring_km"),
        described(centre, "Left empty, it is the middle of the commuters' workplaces.", advanced=True),
    ]


def zone_data() -> list[Any]:
    return [
        *layer("SALES", "House sales", "Points with a price, best per square metre. A table with coordinates will do."),
        field("SALE_PRICE_FIELD", "Price field of the sales", "SALES", "Found by itself if it is called price."),
        field("ZONE_PRICE_FIELD", "Price field of the zones", "ZONES", "In place of house sales."),
        *layer(
            "POPULATION",
            "Population",
            "Polygons, such as census tracts, whose people are shared out by area.",
            POLYGONS,
        ),
        field(
            "POPULATION_FIELD",
            "Field of the population layer",
            "POPULATION",
            "Found by itself if it is called population.",
        ),
        field("ZONE_POPULATION_FIELD", "Population field of the zones", "ZONES", "In place of a population layer."),
        *settings("population_is_density"),
        *layer("STATIONS", "Subway stations", "Points, or a table with coordinates."),
    ]


def equity() -> list[Any]:
    use = "Numeric fields, such as income or car ownership. Each splits the commuters into fifths by where they live."
    layer_help = "Census areas for the comparison by fifths: polygons, or their centres as points or as a table."
    return [
        field("EQUITY_FIELDS", "Equity fields of the zones", "ZONES", use, several=True),
        *layer("CENSUS", "Census areas", layer_help),
        field("CENSUS_FIELDS", "Equity fields of the census areas", "CENSUS", use, several=True),
    ]


class UncheckedLayers(QgsProcessingParameterMultipleLayers):
    """QGIS checks a layer by opening it, so one that is missing would be refused, and one that hangs would stall."""

    def checkValueIsAcceptable(self, value: Any, context: Any = None) -> bool:
        return True


def base_map() -> list[Any]:
    layers = UncheckedLayers("BASEMAP", tr("Base map"), SourceType.MapLayer, optional=True)
    help_text = (
        "Layers to draw under the maps, the uppermost first: raster, vector, an address of tiles with {z}, {x} and {y}, or "
        "an OpenStreetMap extract. One that is missing or slow is left out."
    )
    tiles = QgsProcessingParameterBoolean("OSM_TILES", tr("Fetch OpenStreetMap's tiles for the base map"), False)
    tiles_help = (
        "This tells openstreetmap.org which area you map. Its tile usage policy allows light use, so do not batch it."
    )
    credit = QgsProcessingParameterString("BASEMAP_CREDIT", tr("Base map: credit"), optional=True)
    credit_help = "Shown under each map, beside the attribution that the layers have of their own."
    return [described(layers, help_text), described(tiles, tiles_help), described(credit, credit_help, advanced=True)]


def advanced(parameters: list[Any]) -> list[Any]:
    return [described(parameter, parameter.help(), advanced=True) for parameter in parameters]


def legs() -> Any:
    help_text = (
        "The legs that the cards were made from. Leave it empty for cards from a result folder, which keeps its own."
    )
    return file("LEGS", "Legs", help_text, PARQUET, optional=True)


def survey(optional: bool = False) -> Any:
    help_text = "A CSV file or spreadsheet with the columns card_id and commuter (yes or no)."
    return file("SURVEY", "Survey", help_text, TABLES, optional)


def model() -> Any:
    help_text = 'A classifier saved by "Train classifier" or by an earlier analysis.'
    return file("MODEL", "Saved classifier", help_text, JSON, optional=True)
