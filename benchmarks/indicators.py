"""CSV to the six indicators, against the floor and vectorised pandas."""

from pathlib import Path

import pandas as pd

from ..core.riders.indicators import SIX
from .measuring import contender, floor, show


def run(city: Path, work: Path, repeats: int) -> None:
    rounds = [
        (floor(city / "records.csv"), contender("ours", city, work), contender("pandas", city, work))
        for _ in range(repeats)
    ]
    floors, ours, theirs = zip(*rounds, strict=True)
    one, other = (
        pd.read_pickle(work / f"{name}.pickle").astype({"card_id": str}).set_index("card_id").sort_index()
        for name in ("ours", "pandas")
    )
    pd.testing.assert_frame_equal(one[list(SIX)], other[list(SIX)], check_dtype=False)
    show("DuckDB parses the file (the floor)", floors)
    show("CSV to indicators, homes and workplaces", ours, floors)
    show(f"pandas, the same indicators for {len(one):,} cards", theirs, ours, "ours")
