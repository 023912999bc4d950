"""Loads, exits and commuting times against the truth of 30,000 made-up riders, on --feed or the sample city."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

import duckdb
import numpy as np
import pandas as pd

from ..core.analyses.link_loads import Facts
from ..core.model import steptables
from ..core.model.result import EXACT, open_result
from ..core.model.settings import SAMPLE_FEED, SAMPLE_HOLIDAY
from .measuring import algorithm

LINK = ["line", "from_stop", "to_stop"]
BUSIEST_SHARE = 0.1


def run_on(feeds: Sequence[Path], seed: int, work: Path) -> None:
    city = work / "city"
    algorithm("sampledata", SEED=seed, TIMETABLE=list(feeds), OUTPUT=city)
    records = pd.read_csv(city / "records.csv", dtype=str)
    records.drop(columns=["alight_time", "alight_stop"]).to_csv(city / "entries.csv", index=False)
    truth = pd.read_csv(city / "truth-loads.csv", dtype=dict.fromkeys(LINK, str))
    networks = {"the feed": {"TIMETABLE": city / SAMPLE_FEED}, "no feed": {}}
    rows, minutes = {}, pd.Series(dtype=float)
    for name in ("records", "entries"):
        for network, timetable in networks.items():
            inputs = {
                "RECORDS": city / f"{name}.csv",
                "STOPS": city / "stops.csv",
                "HOLIDAYS": SAMPLE_HOLIDAY,
                **timetable,
            }
            algorithm("analyse", **inputs, OUTPUT=work / "result")
            cards = rows_of(work / "result" / steptables.CARDS).query("commuter == True").set_index("card_id")
            minutes = minutes if len(minutes) else cards["commute_minutes"]
            rows[name, network] = row = load_errors(work / "result", truth)
            if name == "entries":
                row["commuting time, mean error"] = (cards["commute_minutes"] / minutes - 1).abs().mean()
                row["commuting time, error of the mean"] = cards["commute_minutes"].mean() / minutes.mean() - 1
                algorithm("importrecords", **inputs, OUTPUT=work / "legs.parquet")
                algorithm("inferalightings", LEGS=work / "legs.parquet", **timetable, OUTPUT=work / "ends.parquet")
                row |= _exits(work / "ends.parquet", records)
    print(pd.DataFrame(rows).map(lambda share: "" if np.isnan(share) else f"{share:.1%}").to_string())


def load_errors(result: Path, truth: pd.DataFrame) -> dict[str, float]:
    found = open_result(result, EXACT)
    if "load_profiles" not in found.tables:
        return {"legs on the network": 0}
    links, facts = found.tables["load_profiles"].rows, cast(Facts, found.summary)["network"]
    ends = links.groupby("line")[["boardings", "alightings"]].sum()
    row = {
        "legs on the network": sum(facts[own] for own in ("with_recorded_exit", "with_inferred_exit", "shared_out"))
        / facts["legs"],
        "boardings less alightings, worst line": (ends["boardings"] / ends["alightings"] - 1).abs().max(),
    }
    both = truth.merge(links[[*LINK, "riders"]], "outer", LINK, suffixes=("_true", "")).fillna(0)
    tracks = both.groupby(LINK[1:])[["riders", "riders_true"]].sum()
    for name, own in (("links", both), ("pairs of stops", tracks)):
        for part, some in (("", own), (", busiest tenth", own.nlargest(int(len(own) * BUSIEST_SHARE), "riders_true"))):
            row[f"error on {name}{part}"] = (some["riders"] - some["riders_true"]).abs().sum() / some[
                "riders_true"
            ].sum()
    # Lines that are worked out from the records skip their quiet stops, so their links are matched by where they begin.
    leaving = [own.groupby(LINK[:2])["riders"].sum() for own in (links, truth)]
    true = leaving[1].reindex(leaving[0].index, fill_value=0)
    return row | {
        "error on leaving the stops found": (leaving[0] - true).abs().sum() / true.sum() if true.any() else np.nan
    }


def _exits(table: Path, records: pd.DataFrame) -> dict[str, float]:
    known = records.dropna(subset=["card_id", "board_time", "alight_stop"]).astype({"board_time": "datetime64[us]"})
    both = rows_of(table).merge(
        known.drop_duplicates(["card_id", "board_time"]), on=["card_id", "board_time"], suffixes=("", "_true")
    )
    stops = steptables.open_table(table, "legs").dataset.stops
    found, true = (pd.Index(stops.stop_id).get_indexer(both[name]) for name in ("alight_stop", "alight_stop_true"))
    return {
        "exits at the true stop": np.mean(found == true),
        "exits within 500 m": np.mean(stops.metres(found, true) <= 500),
    }


def rows_of(table: Path) -> pd.DataFrame:
    return duckdb.connect().execute("FROM read_parquet(?)", [str(table)]).df()
