import pandas as pd
import pytest
from cities import make_city
from town import analysed, town


@pytest.fixture(scope="session")
def whole(tmp_path_factory):
    """A sample city's folder, its records, and its number of commuters."""
    city = make_city(tmp_path_factory.mktemp("whole"), 3000, seed=8801)
    records = pd.read_csv(city / "records.csv", dtype=str).dropna(subset="board_time")
    return city, records, analysed(city, records, city / "stops.csv")[0].exact.summary["commuters"]


@pytest.fixture(scope="session")
def offices():
    """The records of 120 office workers and 40 other riders, and the workers' places."""
    return town(others=40)
