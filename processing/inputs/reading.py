"""Users' layers and files, as the core takes them."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsFeatureRequest,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProviderRegistry,
    QgsVariantUtils,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime, QUrl, QUrlQuery

from ...core.analyses.places.census import CensusFields
from ...core.analyses.places.profiles import ZoneData
from ...core.analyses.places.zoning import PlaceInputs
from ...core.base import datums
from ...core.base.errors import InputError
from ...core.base.job import Job
from ...core.base.partitions import Parts
from ...core.ingest.counts import COLUMN_NAMES, Counts, parse_counts
from ...core.ingest.layers import MAX_FEATURES, MAX_ZONES, Features, zones_from
from ...core.ingest.records.formats import Layout, format_path, load_format
from ...core.ingest.stops.stoptable import LAT_NAMES, LON_NAMES, StopTable, coordinates_in, read_stop_table
from ...core.ingest.survey import parse_survey, read_survey
from ...core.ingest.text.delimited import describe_columns, encoding_named, read_table
from ...core.ingest.text.files import SPREADSHEET_SUFFIXES, TEXT_SUFFIXES, TableFile, find_records, tables_in
from ...core.model.legcache import legs_for
from ...core.model.legs import Cards, Legs
from ...core.model.steptables import StepTable, open_table
from ...core.model.zones import Zones
from ...core.riders.verdicts.classifier import Classifier
from ..framework.call import Call
from ..framework.parameters import existing_path
from ..maps.basemap import BaseMap
from .land import refuse_swapped

WGS84 = "EPSG:4326"


def records(call: Call) -> tuple[list[Path], list[Layout]]:
    """Return the record files, and the layouts of their format.

    Call this after reading the other inputs, so that stops or a survey in the same folder are not taken for records.
    """
    name = call.value("FORMAT", "File") if call.is_given("FORMAT") else ""
    if name:
        call.inputs.append(("format", format_path(name)))
    paths = find_records(call.value("RECORDS", "FileList"), [path for _, path in call.inputs])
    call.inputs += [("records", path) for path in paths]
    return paths, load_format(name)


def stops(call: Call) -> StopTable | None:
    return stop_table(call) if call.is_given("STOPS") else None


def stops_in(source: Any) -> StopTable:
    """Read stops from a layer or a path as an algorithm would, for a dialog that has no `Call` of its own."""
    algorithm = QgsApplication.processingRegistry().createAlgorithmById("commuters:groupstops")
    return stop_table(Call(algorithm, {"STOPS": source}, QgsProcessingContext(), QgsProcessingFeedback()))


def stop_table(call: Call) -> StopTable:
    id_fields = call.value("STOP_ID_FIELD", "Strings")
    if path := _text_table(call, "STOPS"):
        table = read_stop_table(path, id_fields, call.value("STOPS_DATUM", "EnumString"), encoding(call))
    else:
        layer = features(call, "STOPS")
        table = StopTable(layer.source, layer.fields, *layer.centres(), id_fields)
    table = replace(table, name_field=call.text("STOP_NAME_FIELD"))
    refuse_swapped(table.ungrouped().plane, table.source)
    return table


def base_map(call: Call) -> BaseMap:
    """The entries are not given to QGIS to open, since one that hangs would hold up the run."""
    given = call.parameters.get("BASEMAP") if call.is_given("BASEMAP") else []
    project = call.context.project()

    def in_project(entry: Any) -> Any:
        if isinstance(entry, QgsMapLayer):
            return entry
        named = project.mapLayersByName(str(entry)) if project else []
        return call.context.getMapLayer(str(entry)) or next(iter(named), str(entry))

    entries = [in_project(entry) for entry in (given if isinstance(given, list) else [given])]
    return BaseMap.of(entries, call.value("OSM_TILES", "Bool"), call.text("BASEMAP_CREDIT"))


def places(call: Call) -> PlaceInputs:
    """Read the zones, the regions and the data for zone profiles, as far as the user has given them."""
    zones = optional_features(call, "ZONES")
    layers: dict[str, Any] = {
        name.lower(): optional_features(call, name) for name in ("SALES", "POPULATION", "STATIONS")
    }
    fields = ("ZONE_PRICE_FIELD", "ZONE_POPULATION_FIELD", "SALE_PRICE_FIELD", "POPULATION_FIELD")
    named: dict[str, Any] = {name.lower(): call.text(name) for name in fields}
    data = ZoneData(zones, **layers, **named, population_is_density=call.settings.population_is_density)
    regions = optional_features(call, "REGIONS")
    ids = call.text("ZONE_ID_FIELD"), call.text("REGION_ID_FIELD")
    return PlaceInputs(zones, ids[0], regions, ids[1], _centre(call), data, _census(call, zones))


def _census(call: Call, zones: Features | None) -> list[CensusFields]:
    census, found = optional_features(call, "CENSUS"), []
    for parameter, layer, parent in (("EQUITY_FIELDS", zones, "ZONES"), ("CENSUS_FIELDS", census, "CENSUS")):
        if call.is_given(parameter):
            if layer is None:
                raise InputError(f"{parameter} names fields of {parent}, which was not given. Give that layer too.")
            found.append(CensusFields(layer, call.value(parameter, "Strings"), parameter))
    if census and not call.is_given("CENSUS_FIELDS"):
        raise InputError(
            f"Give the fields of {census.source} to compare by as CENSUS_FIELDS: {describe_columns(census.fields.columns)}."
        )
    return found


def own_zones(call: Call, layer: Features | None, job: Job) -> Zones:
    """Return the user's zones on a plane centred on the layer itself, for an algorithm that has no stops."""
    layer = layer or features(call, "ZONES")
    return zones_from(layer, call.text("ZONE_ID_FIELD"), layer.plane(), job)


def _centre(call: Call) -> tuple[float, float] | None:
    if not call.is_given("CENTRE"):
        return None
    crs = QgsCoordinateReferenceSystem(WGS84)
    point = call.algorithm.parameterAsPoint(call.parameters, "CENTRE", call.context, crs)
    if not (abs(point.x()) <= 180 and abs(point.y()) <= 90):
        raise InputError("CENTRE is no longitude and latitude. Write it with its CRS, as in 116.39,39.91 [EPSG:4326].")
    return point.x(), point.y()


def legs_of(call: Call, cards: StepTable, job: Job) -> Parts[tuple[Cards, Legs]]:
    return legs_for(cards, open_table(call.path("LEGS"), "legs") if call.is_given("LEGS") else None, job)


def optional_features(call: Call, name: str) -> Features | None:
    return features(call, name) if call.is_given(name) else None


def features(call: Call, name: str) -> Features:
    """Read a layer parameter into WGS 84. A table without geometry gets points from its latitude and longitude."""
    datum = call.value(f"{name}_DATUM", "EnumString")
    if path := _text_table(call, name):
        table = read_table(TableFile(path, encoding=encoding(call)), (*LAT_NAMES, *LON_NAMES))
        return Features(path.name, table, shapely.points(*datums.to_wgs84(*coordinates_in(table, path.name), datum)))
    source = _source(call, name)
    title = source.sourceName()
    if (count := source.featureCount()) > (most := MAX_ZONES if name in ("ZONES", "REGIONS") else MAX_FEATURES):
        raise InputError(f"{title} has {count:,} features, and the limit for {name} is {most:,}. Merge or filter them.")
    request = QgsFeatureRequest().setInvalidGeometryCheck(Qgis.InvalidGeometryCheck.NoCheck)
    if source.sourceCrs().isValid():
        request.setDestinationCrs(QgsCoordinateReferenceSystem(WGS84), call.context.transformContext())
    fields, geometry = read_features(source, request)
    call.check()
    if fields.shape[0] == 0:
        raise InputError(f"{title} has no features. Give {name} a layer that has some.")
    if source.wkbType() == Qgis.WkbType.NoGeometry:
        geometry = shapely.points(*coordinates_in(fields, title))
    elif not source.sourceCrs().isValid() and np.abs(shapely.get_coordinates(geometry)).max(initial=0) > 180:
        raise InputError(
            f"{title} has no CRS, and its coordinates are not degrees. Assign its CRS in QGIS and save it."
        )
    geometry = shapely.transform(
        geometry, lambda points: np.column_stack(datums.to_wgs84(points[:, 0], points[:, 1], datum))
    )
    return Features(title, fields, geometry)


def survey(call: Call) -> pd.DataFrame:
    path = call.path("SURVEY")
    if path.suffix.lower() not in SPREADSHEET_SUFFIXES:
        return read_survey(path, encoding(call))
    return parse_survey(_sheet(path), path.name)


def counts(call: Call) -> Counts | None:
    if not call.is_given("COUNTS"):
        return None
    path = call.path("COUNTS")
    is_sheet = path.suffix.lower() in SPREADSHEET_SUFFIXES
    return parse_counts(
        _sheet(path) if is_sheet else read_table(TableFile(path, encoding=encoding(call)), COLUMN_NAMES), path.name
    )


def _sheet(path: Path) -> pd.DataFrame:
    sheet = QgsVectorLayer(f"{path}|option:HEADERS=FORCE|option:FIELD_TYPES=STRING", path.name, "ogr")
    if not sheet.isValid():
        raise InputError(f"QGIS cannot open {path.name}. Save it as CSV in UTF-8.")
    return read_features(sheet, QgsFeatureRequest())[0].dropna(how="all")


def survey_or_classifier(call: Call) -> tuple[pd.DataFrame | None, Classifier | None]:
    if call.is_given("SURVEY") and call.is_given("MODEL"):
        raise InputError(
            "Both SURVEY and MODEL were given. Give the survey to train a new model, or the model to reuse it."
        )
    if call.is_given("SURVEY"):
        return survey(call), None
    return None, Classifier.load(call.path("MODEL")) if call.is_given("MODEL") else None


def read_features(source: Any, request: QgsFeatureRequest) -> tuple[pd.DataFrame, Any]:
    rows, shapes = [], []
    for feature in source.getFeatures(request):
        rows.append([_plain(value) for value in feature.attributes()])
        shape = feature.geometry()
        shape.convertToStraightSegment()
        shapes.append(None if shape.isNull() else bytes(shape.asWkb()))
    geometry = shapely.from_wkb(np.array(shapes, object), on_invalid="ignore")
    return pd.DataFrame(rows, columns=source.fields().names(), dtype=object), geometry


def _plain(value: Any) -> Any:
    if isinstance(value, str | int | float):
        return value
    if QgsVariantUtils.isNull(value):
        return None
    return value.toString(Qt.DateFormat.ISODate) if isinstance(value, QDate | QDateTime | QTime) else str(value)


def _source(call: Call, name: str) -> Any:
    file = existing_path(call.parameters[name])
    if file and file.suffix.lower() in (".gpkg", ".sqlite", ".gdb"):
        inside = [part.name() for part in QgsProviderRegistry.instance().querySublayers(str(file))]
        if len(inside) > 1:
            raise InputError(
                f"{file.name} holds several layers: {', '.join(inside)}. Give {name} one of them, as in "
                f"{file.name}|layername={inside[0]}."
            )
    source = call.value(name, "Source")
    if source is None:
        raise InputError(f"QGIS cannot open {name} as a layer: {call.value(name)}. Check that the file is whole.")
    layer = call.value(name, "VectorLayer")
    if layer is None:
        return source
    if path := _file_behind(layer):
        call.inputs.append((name.lower(), path))
    if layer.providerType() != "delimitedtext" or _is_filtered(call, name):
        return source
    # This provider reads 007 as the number 7 unless it is told that every field is text.
    url = QUrl.fromEncoded(layer.source().encode())
    query = QUrlQuery(url)
    query.removeAllQueryItems("field")
    query.removeAllQueryItems("detectTypes")
    query.addQueryItem("detectTypes", "no")
    url.setQuery(query)
    as_text = QgsVectorLayer(bytes(url.toEncoded()).decode(), layer.name(), "delimitedtext")
    as_text.setCrs(layer.crs())
    return as_text


def _text_table(call: Call, name: str) -> Path | None:
    """Return a parameter's file if it is a plain text table or a GTFS feed, which the core reads itself, else None."""
    path = existing_path(call.parameters[name])
    if path is None:
        layer = call.value(name, "VectorLayer")
        plain = layer and not layer.isSpatial() and not layer.subsetString() and not _is_filtered(call, name)
        path = _file_behind(layer) if plain else None
    if path is None:
        return None
    suffix = path.suffix.lower()
    is_feed = (path / "stops.txt").exists() or (suffix == ".zip" and _holds_feed(path))
    if not is_feed and (suffix not in TEXT_SUFFIXES or _has_geometry(call, name, path)):
        return None
    call.inputs.append((name.lower(), path / "stops.txt" if path.is_dir() else path))
    return path


def _has_geometry(call: Call, name: str, path: Path) -> bool:
    """Return whether a text table is spatial: QGIS finds geometry in it, such as WKT, or it has a .prj file."""
    layer = call.value(name, "VectorLayer")
    return path.with_suffix(".prj").exists() or bool(layer and layer.isSpatial())


def _holds_feed(path: Path) -> bool:
    try:
        return bool(tables_in(path))
    except InputError:
        return False


def _file_behind(layer: QgsVectorLayer) -> Path | None:
    return existing_path(QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source()).get("path"))


def _is_filtered(call: Call, name: str) -> bool:
    value = call.parameters[name]
    return isinstance(value, QgsProcessingFeatureSourceDefinition) and bool(
        value.selectedFeaturesOnly or value.filterExpression or value.featureLimit >= 0
    )


def encoding(call: Call) -> str:
    return encoding_named(call.settings.table_encoding)
