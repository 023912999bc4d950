"""Reading the city's GTFS feed, unpacked and zipped, against DuckDB's parse of its stop times."""

import time
import zipfile
from pathlib import Path

from ..core.base.job import Job
from ..core.model.settings import SAMPLE_FEED
from ..core.network.feeds.files import feed_files
from ..core.network.feeds.reading import read_feed
from .measuring import Measured, floor, show


def run(city: Path, work: Path, repeats: int) -> None:
    with zipfile.ZipFile(city / SAMPLE_FEED) as feed:
        feed.extractall(work / "feed")
    texts = ("trip_id", "stop_id", "arrival_time", "departure_time")
    floors, reads = [], {"a folder": (work / "feed", []), "a zip": (city / SAMPLE_FEED, list[Measured]())}
    for _ in range(repeats):
        floors.append(floor(work / "feed" / "stop_times.txt", texts))
        for path, runs in reads.values():
            began = time.perf_counter()
            stop_times = len(read_feed(feed_files(path), Job(work)).network.times)
            runs.append(Measured(time.perf_counter() - began, 0, ""))
    show(f"DuckDB parses {stop_times:,} stop times (the floor)", floors)
    for name, (_, runs) in reads.items():
        show(f"Reading the feed from {name}", runs, floors)
