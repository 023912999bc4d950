"""CSV to home and workplace, against TransBigData and trackintel."""

from pathlib import Path

import duckdb
import pandas as pd

from .measuring import contender, sample_city, show

# trackintel's FREQ takes about five minutes for a million legs.
FREQ_MILLION_LEGS = 0.25


def run(city: Path, work: Path, repeats: int) -> None:
    _compare(city, work, repeats, "TransBigData", "OSNA")
    _compare(sample_city(city.parent, FREQ_MILLION_LEGS, 0), work, repeats, "FREQ")


def _compare(city: Path, work: Path, repeats: int, *rivals: str) -> None:
    truth = duckdb.connect().execute("FROM read_parquet(?) WHERE commuter", [str(city / "truth.parquet")]).df()
    rounds = [{name: contender(name, city, work) for name in ("ours", *rivals)} for _ in range(repeats)]
    group = pd.read_pickle(work / "stops.pickle")["group"]
    print(f"{len(truth):,} commuters")
    for name in rounds[0]:
        found = pd.read_pickle(work / f"{name}.pickle").astype({"card_id": str})[["card_id", "home", "work"]]
        cards = truth.merge(found, "left", "card_id")
        wrong = (cards["home"] != cards["home_stop"].map(group)) | (cards["work"] != cards["work_stop"].map(group))
        own, ours = ([runs[one] for runs in rounds] for one in (name, "ours"))
        show(f"{name}: wrong for {wrong.mean():.2%} of commuters", own, ours, "ours")
