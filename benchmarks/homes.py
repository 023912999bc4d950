"""CSV to home and workplace, against TransBigData and trackintel. Try --legs 3."""

from __future__ import annotations

from pathlib import Path

import duckdb
import pandas as pd

from .measuring import contender, show


def run(city: Path, work: Path, repeats: int) -> None:
    truth = duckdb.connect().execute("FROM read_parquet(?) WHERE commuter", [str(city / "truth.parquet")]).df()
    names = ("ours", "TransBigData", "OSNA", "FREQ")
    runs = dict(
        zip(
            names,
            zip(*([contender(name, city, work) for name in names] for _ in range(repeats)), strict=True),
            strict=True,
        )
    )
    group = pd.read_pickle(work / "stops.pickle")["group"]
    for name in names:
        cards = truth.merge(
            pd.read_pickle(work / f"{name}.pickle").astype({"card_id": str})[["card_id", "home", "work"]],
            "left",
            "card_id",
        )
        wrong = (cards["home"] != cards["home_stop"].map(group)) | (cards["work"] != cards["work_stop"].map(group))
        show(f"{name}: wrong for {wrong.mean():.2%} of commuters", runs[name], runs["ours"], "ours")
