"""Stops found from positions, for 30,000 made-up riders on the buses of --feed, with right clocks and with wrong ones."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

from ..core.model import steptables
from ..core.model.settings import SAMPLE_FEED, SAMPLE_HOLIDAY, SAMPLE_POSITIONS, SAMPLE_TAPS
from .loads import LINK, load_errors, rows_of
from .measuring import algorithm

MOST_SECONDS_OFF = 300


def run_on(feeds: Sequence[Path], seed: int, work: Path) -> None:
    city, rng = work / "city", np.random.default_rng(seed)
    algorithm("sampledata", SEED=seed, TIMETABLE=list(feeds), POSITION_SECONDS=30, OUTPUT=city)
    taps, records = (
        pd.read_csv(city / name, dtype=str, parse_dates=["board_time"]) for name in (SAMPLE_TAPS, "records.csv")
    )
    truth = pd.read_csv(city / "truth-loads.csv", dtype=dict.fromkeys(LINK, str))
    day = (taps["board_time"] - pd.Timedelta(hours=4)).dt.date.astype(str)
    clocks = {"right": None, "off for each bus": taps["vehicle"], "off anew each day": taps["vehicle"] + day}
    inputs = {"RECORDS": work / "taps.csv", "TIMETABLE": city / SAMPLE_FEED, "VEHICLES": city / SAMPLE_POSITIONS}
    rows = {}
    for name, clock in clocks.items():
        code = np.full(len(taps), -1) if clock is None else pd.factorize(clock)[0]
        seconds = np.append(rng.integers(-MOST_SECONDS_OFF, MOST_SECONDS_OFF + 1, code.max() + 1), 0)[code]
        taps.assign(board_time=taps["board_time"] + pd.to_timedelta(seconds, "s")).to_csv(
            work / "taps.csv", index=False
        )
        algorithm("importrecords", **inputs, OUTPUT=work / "legs.parquet")
        algorithm("analyse", **inputs, HOLIDAYS=SAMPLE_HOLIDAY, OUTPUT=work / "result")
        cards = rows_of(city / "truth.parquet").merge(rows_of(work / "result" / steptables.CARDS), "left", "card_id")
        rows[name] = {
            "taps at exactly their stop": _right_share(
                taps.assign(true_stop=records["board_stop"]), rows_of(work / "legs.parquet")
            ),
            "commuter F1": f1_score(cards["commuter_x"], cards["commuter_y"].fillna(False).astype(bool)),
            "error of loads": load_errors(work / "result", truth)["error on links"],
        }
    print(pd.DataFrame(rows).round(3).to_string())


def _right_share(taps: pd.DataFrame, legs: pd.DataFrame) -> float:
    """Each leg is set against its card's tap on that bus that is nearest in time. One without a stop counts as wrong."""
    sides = (own.dropna(subset=["card_id", "vehicle", "board_time"]) for own in (legs, taps))
    types = {"card_id": object, "vehicle": object, "board_time": "datetime64[s]"}
    found, true = (own.astype(types).sort_values("board_time") for own in sides)
    both = pd.merge_asof(
        found, true, on="board_time", by=["card_id", "vehicle"], direction="nearest", suffixes=("", "_tap")
    )
    return float((both["board_stop"] == both["true_stop"]).mean())
