"""One contender's road from the CSV to a table of cards: `python -m ...contenders NAME CITY WORK`."""

import sys
import tempfile
import warnings
from pathlib import Path

import pandas as pd

from ..core.base.job import Job
from ..core.base.partitions import concatenate
from ..core.ingest.records.formats import load_format
from ..core.ingest.stops.stoptable import read_stop_table
from ..core.model.settings import SAMPLE_HOLIDAY, Settings
from ..core.reuse import Source, trace_cards
from . import baseline

COLUMNS = ("card_id", "n_day", "n_trip", "n_route", "n_symmetry", "e_time", "e_place", "home_stop", "work_stop")


def ours(city: Path, work: Path) -> pd.DataFrame:
    """No rival infers exits, so neither do we here. The stops that it grouped are left for the rivals."""
    with tempfile.TemporaryDirectory(dir=work) as scratch:
        job = Job(Path(scratch))
        source = Source([city / "records.csv"], load_format(), read_stop_table(city / "stops.csv"))
        found = trace_cards(
            source,
            Settings(holidays=SAMPLE_HOLIDAY, infer_exits=False),
            lambda name: Path(scratch) / Path(name).name,
            job,
        )
        cards = pd.DataFrame(
            concatenate(found.cards.then(lambda part: {name: part[name] for name in COLUMNS}).collect(job))
        )
    stops = found.dataset.stops
    pd.DataFrame(stops.columns()).set_index("stop_id").to_pickle(work / "stops.pickle")
    return cards.assign(
        home=stops.group_of(cards["home_stop"].to_numpy()), work=stops.group_of(cards["work_stop"].to_numpy())
    )


def with_pandas(city: Path, work: Path) -> pd.DataFrame:
    return baseline.indicators(_journeys(city, work)[0])


def transbigdata(city: Path, work: Path) -> pd.DataFrame:
    import transbigdata as tbd

    stays = baseline.stays(*_journeys(city, work)).astype({"card_id": str})
    columns = ["card_id", "start", "end", "place"]
    homes, jobs = tbd.mobile_identify_home(stays, col=columns), tbd.mobile_identify_work(stays, col=columns)
    return homes.rename(columns={"place": "home"}).merge(jobs.rename(columns={"place": "work"}), "outer", "card_id")


def trackintel(city: Path, work: Path, method: str) -> pd.DataFrame:
    import geopandas
    import trackintel as ti

    stays = baseline.stays(*_journeys(city, work))
    columns = {"user_id": stays["card_id"].cat.codes, "location_id": stays["place"]}
    columns |= {"started_at": stays["start"].dt.tz_localize("UTC"), "finished_at": stays["end"].dt.tz_localize("UTC")}
    points = geopandas.GeoDataFrame(columns, geometry=geopandas.points_from_xy(stays["lon"], stays["lat"]), crs=4326)
    # Its filter for sparse users is off, so that it gives every card an answer, as the others do.
    stays["purpose"] = ti.analysis.location_identifier(ti.Staypoints(points), method, pre_filter=False)["purpose"]
    found = stays.dropna(subset="purpose").groupby(["card_id", "purpose"], observed=True)["place"].first()
    return found.unstack().reset_index()


def _journeys(city: Path, work: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    stops = pd.read_pickle(work / "stops.pickle")
    return baseline.chain(baseline.read_legs(city / "records.csv", stops), stops), stops


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    name, city_folder, work_folder = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    plain = {"ours": ours, "pandas": with_pandas, "TransBigData": transbigdata}
    table = plain[name](city_folder, work_folder) if name in plain else trackintel(city_folder, work_folder, name)
    table.to_pickle(work_folder / f"{name}.pickle")
