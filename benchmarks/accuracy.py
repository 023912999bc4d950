"""Results against the truth of five new cities of 30,000 cards, from --seed up. It ignores --legs."""

from pathlib import Path

import duckdb
import pandas as pd
from sklearn.metrics import adjusted_rand_score, f1_score

from ..core.model import steptables
from ..core.model.settings import SAMPLE_HOLIDAY
from .measuring import algorithm

CITIES = 5


def run_from(seed: int, work: Path) -> None:
    rows = []
    for city in (work / str(number) for number in range(seed, seed + CITIES)):
        algorithm("sampledata", SEED=city.name, OUTPUT=city)
        pd.read_csv(city / "records.csv", dtype=str).drop(columns=["alight_time", "alight_stop"]).to_csv(
            city / "entries.csv", index=False
        )
        for records in ("records", "entries"):
            for method, survey in (("rule", {}), ("survey", {"SURVEY": city / "survey.csv"})):
                inputs = {"RECORDS": city / f"{records}.csv", "STOPS": city / "stops.csv", "HOLIDAYS": SAMPLE_HOLIDAY}
                algorithm("analyse", **inputs, **survey, OUTPUT=city / records)
                rows.append(
                    {"exits": records == "records", "by": method, **_scores(city, city / records / steptables.CARDS)}
                )
    print(pd.DataFrame(rows).groupby(["exits", "by"]).agg(["min", "max"]).round(3).T.to_string())


def _scores(city: Path, found: Path) -> dict[str, float]:
    truth, cards = (
        duckdb.connect().execute("FROM read_parquet(?)", [str(path)]).df() for path in (city / "truth.parquet", found)
    )
    both = truth.merge(cards, "left", "card_id", suffixes=("_true", ""))
    stops = steptables.open_table(found, "segments").dataset.stops
    group = pd.Series(stops.group, stops.stop_id)
    both["placed"] = (both["home_stop"].map(group) == both["home_stop_true"].map(group)) & (
        both["work_stop"].map(group) == both["work_stop_true"].map(group)
    )
    commutes, part_week = (both[name].fillna(False).astype(bool) for name in ("commuter", "part_week"))
    placed = both[both["commuter_true"]].groupby("night_worker_true")["placed"].mean()
    segmented = both[commutes & both["commuter_true"]]
    return {
        "commuter F1": f1_score(both["commuter_true"], commutes),
        "day commuters placed": placed[False],
        "night workers placed": placed[True],
        "segments": segmented["segment"].nunique(),
        "segments' adjusted Rand": adjusted_rand_score(segmented["pattern"], segmented["segment"]),
        "part-week F1": f1_score(both["days_a_week"].isin([2, 3]), part_week),
    }
