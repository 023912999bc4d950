"""A user's stops as they come: a table, a GTFS feed, or a layer's attributes and points."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ...base import datums, geodesy
from ...base.arrays import UNKNOWN, Array, look_up
from ...base.errors import InputError
from ...base.job import Job
from ...model.settings import Settings
from ...model.stops import Stops
from ..records.translation import ID_SEPARATOR
from ..text.delimited import describe_columns, find_column, numbers, read_table, tidy_ids
from ..text.files import TableFile, tables_in

ID_NAMES = ("stop_id", "station_id", "id", "stop_code", "station_code", "code", "stop", "station")
LABEL_NAMES = ("stop_name", "station_name", "name", "nombre", "名称", "站名")
LAT_NAMES = ("stop_lat", "latitude", "lat", "latitud", "纬度", "y")
LON_NAMES = ("stop_lon", "longitude", "lon", "lng", "long", "longitud", "经度", "x")
GROUP_FIELD = "stop_group"
STRAY_METRES = 1_500_000
STATION_METRES = 1000


@dataclass(frozen=True)
class StopTable:
    """The user's stops as given: their attributes and WGS 84 coordinates. `feed` holds a GTFS feed's files by name."""

    source: str
    fields: pd.DataFrame
    lon: Array
    lat: Array
    id_fields: Sequence[str] = ()
    feed: dict[str, TableFile] = field(default_factory=dict)
    name_field: str = ""

    def id_choices(self) -> list[list[str]]:
        """The fields that may hold what the records call a stop, the likeliest first."""
        names = list(self.fields.columns)
        if self.id_fields:
            found = [find_column(names, [name]) for name in self.id_fields]
            if None in found:
                raise InputError(
                    f"{self.source} has no field {self.id_fields[found.index(None)]}: {describe_columns(names)}. "
                    "Give one of those as STOP_ID_FIELD."
                )
            return [[name for name in found if name]]
        plain = [name for option in (*ID_NAMES, *LABEL_NAMES) if (name := find_column(names, [option]))]
        # A row number would match numbered stops by chance.
        skipped = {find_column(names, [name]) for name in (*LAT_NAMES, *LON_NAMES, "fid", "objectid", "ogc_fid", "")}
        choices = [[name] for name in dict.fromkeys([*plain, *names]) if name not in skipped]
        if not choices:
            raise InputError(f"{self.source} has no field that names its stops. Add one called stop_id.")
        return choices

    def ids(self, id_fields: Sequence[str]) -> pd.Series:
        parts = [pd.Series(tidy_ids(self.fields[name]), dtype=object) for name in id_fields]
        # A station that has no line is known by its number alone.
        if len(parts) == 1:
            return parts[0]
        return parts[0].str.cat(parts[1:], sep=ID_SEPARATOR).str.strip(ID_SEPARATOR).astype(object)

    def column(self, names: Sequence[str]) -> pd.Series:
        name = find_column(self.fields.columns, names)
        return pd.Series(tidy_ids(self.fields[name]) if name else [""] * len(self.fields), dtype=object)

    def ungrouped(self) -> Stops:
        """Return bare stops with only their positions, to check other layers against before the records are read."""
        lon, lat = self.positions()
        rows = np.arange(len(lon))
        return Stops(rows, rows, lon, lat, np.where(np.isnan(lon), UNKNOWN, rows))

    def positions(self) -> tuple[Array, Array]:
        lon, lat = without_strays(self.lon, self.lat)
        if np.isnan(lon).all():
            raise InputError(
                f"No stop in {self.source} has a usable position. Check its CRS, and that x is the longitude."
            )
        return lon, lat

    def station_rows(self, lon: Array, lat: Array, job: Job) -> Array:
        """Each row's station, or -1. In GTFS a platform's parent is its station, and a boarding area's is its platform."""
        ids = self.column(["stop_id"])
        row_of = pd.Series(ids.index, ids.to_numpy())[~ids.duplicated().to_numpy()].drop("", errors="ignore")
        parent = self.column(["parent_station"]).map(row_of).fillna(UNKNOWN).to_numpy(int)

        points = geodesy.positions(np.append(lon, np.nan), np.append(lat, np.nan))
        is_far = geodesy.metres_between(points[:-1], points[parent]) > STATION_METRES
        # A parent that is far from most of its stops is a filler, such as 0, and so is no station of the near ones either.
        is_far |= pd.Series(is_far).groupby(parent).transform("mean").to_numpy() > 0.5
        if is_far.any():
            job.note(
                "Stops in {source} whose parent_station is over {station_metres:,} m away: {count:,}. They were kept at "
                "their own positions. Leave parent_station empty for a stop without a station.",
                source=self.source,
                station_metres=STATION_METRES,
                count=is_far.sum(),
            )
        parent[is_far] = UNKNOWN
        station = np.where(look_up(parent, parent) == UNKNOWN, parent, look_up(parent, parent))
        return np.where(np.isfinite(points[station, 0]), station, UNKNOWN)

    def by_id(self, id_fields: Sequence[str], settings: Settings, job: Job) -> pd.DataFrame:
        """One row for each id, with `name`, `lon`, `lat`, `given` (its group) and `stop` (its station, or itself)."""
        ids, (lon, lat) = self.ids(id_fields), self.positions()
        station = pd.Series(look_up(ids.to_numpy(), self.station_rows(lon, lat, job), ""), dtype=object)
        # GTFS asks no position of a generic node or a boarding area, and a platform can use its station's.
        needs_position = ~self.column(["location_type"]).isin(["3", "4"]) & (station == "")
        if lost := int((np.isnan(lon) & needs_position).sum()):
            job.note(
                "Stops in {source} without a position, at 0, 0 or far from all others: {lost:,}. They count as unknown "
                "places. Correct their coordinates to map their riders.",
                source=self.source,
                lost=lost,
            )
        if self.name_field and not find_column(self.fields.columns, [self.name_field]):
            raise InputError(
                f"{self.source} has no field {self.name_field}: {describe_columns(self.fields.columns)}. Give one of "
                "those as STOP_NAME_FIELD."
            )
        names = self.column([self.name_field] if self.name_field else LABEL_NAMES)
        rows = pd.DataFrame(
            {
                "id": ids,
                "name": names.where(names != "", ids),
                "lon": lon,
                "lat": lat,
                "given": self.column([GROUP_FIELD]),
                "stop": station.where(station != "", ids),
            }
        )
        rows = rows[(rows["id"] != "") & (np.isfinite(lon) | (rows["stop"] != rows["id"]))]
        rows = rows.sort_values(["id", "lon", "lat", "name"])
        first = rows.groupby("id")[["lon", "lat"]].transform("first")
        apart = geodesy.metres_between(*(geodesy.positions(at["lon"], at["lat"]) for at in (rows, first)))
        unclear = rows["id"][apart > settings.group_span_metres].unique()
        if len(unclear):
            job.note(
                "{count:,} stop ids, such as {unclear}, stand at several distant places in {source}. They count as "
                "unknown places. Give each place its own id, or add a second field to STOP_ID_FIELD.",
                count=len(unclear),
                unclear=unclear[0],
                source=self.source,
            )
        return rows[~rows["id"].isin(unclear)].drop_duplicates("id").set_index("id")


def without_strays(lon: Array, lat: Array) -> tuple[Array, Array]:
    """Coordinates, with NaN for those that cannot be a stop of this city."""
    usable = (np.abs(lon) <= 360) & (np.abs(lat) <= 90) & ~((np.abs(lon) < 0.01) & (np.abs(lat) < 0.01))
    if usable.any():
        centre = geodesy.positions(*np.array([geodesy.centre_of(lon[usable], lat[usable])]).T)
        usable[usable] = geodesy.metres_between(geodesy.positions(lon[usable], lat[usable]), centre) < STRAY_METRES
    return np.where(usable, lon, np.nan), np.where(usable, lat, np.nan)


def coordinates_in(table: pd.DataFrame, source: str) -> tuple[Array, Array]:
    """Longitudes and latitudes from a table's plainly named columns."""
    lon_name, lat_name = find_column(table.columns, LON_NAMES), find_column(table.columns, LAT_NAMES)
    if not lon_name or not lat_name:
        raise InputError(
            f"{source} has no geometry and no columns named latitude and longitude: {describe_columns(table.columns)}. "
            "Rename the columns, or give a point layer."
        )
    lon, lat = numbers(table[lon_name]).to_numpy(), numbers(table[lat_name]).to_numpy()
    if not (np.isfinite(lon) & np.isfinite(lat)).any():
        raise InputError(f"{source} has no row with numbers in {lat_name} and {lon_name}. Give decimal degrees.")
    wide, high = np.nanmedian(np.abs(lon)), np.nanmedian(np.abs(lat))
    if max(wide, high) > 360:
        raise InputError(
            f"{lon_name} and {lat_name} in {source} are not degrees. Add the table to QGIS as delimited text with "
            "its CRS, and give that layer."
        )
    if high > 72:
        raise InputError(f"{lat_name} in {source} is about {high:.0f}, where no city lies. Swap it with {lon_name}.")
    return lon, lat


def read_stop_table(
    path: Path, id_fields: Sequence[str] = (), datum: str = "wgs84", encoding: str = "utf-8"
) -> StopTable:
    """Read stops from a text table, or from a GTFS feed given as a zip, a folder or its stops.txt."""
    is_feed = path.is_dir() or path.suffix.lower() == ".zip"
    feed = files_of_feed(path, encoding) if is_feed or path.name == "stops.txt" else {}
    if is_feed and "stops.txt" not in feed and len(feed) != 1:
        raise InputError(f"{path.name} holds no stops.txt, so it is no GTFS feed. Give the stop table or layer itself.")
    file = feed.get("stops.txt", next(iter(feed.values()))) if is_feed else TableFile(path, encoding=encoding)
    return replace(stops_in_file(file, id_fields, datum), feed=feed)


def stops_in_file(file: TableFile, id_fields: Sequence[str] = (), datum: str = "wgs84") -> StopTable:
    table = read_table(file, (*ID_NAMES, *LAT_NAMES, *LON_NAMES, *id_fields))
    return StopTable(str(file), table, *datums.to_wgs84(*coordinates_in(table, str(file)), datum), id_fields)


def files_of_feed(path: Path, encoding: str = "utf-8") -> dict[str, TableFile]:
    """Return a GTFS feed's files by name, given its zip, its folder or one of the files in that."""
    if path.suffix.lower() == ".zip":
        files = tables_in(path)
        if (feeds := sum(file.name == "stops.txt" for file in files)) > 1:
            raise InputError(f"{path.name} holds {feeds} feeds. Unpack it, and give the folder of each.")
    else:
        files = [TableFile(file) for file in (path if path.is_dir() else path.parent).glob("*.txt")]
    return {file.name: TableFile(file.path, file.member, encoding) for file in files}


def stops_of_all(tables: Sequence[StopTable]) -> StopTable:
    """Join the stops of several feeds into one table."""
    fields = pd.concat([table.fields for table in tables], ignore_index=True).fillna("")
    lon, lat = (np.concatenate([getattr(table, axis) for table in tables]) for axis in ("lon", "lat"))
    return StopTable(" and ".join(table.source for table in tables), fields, lon, lat)
