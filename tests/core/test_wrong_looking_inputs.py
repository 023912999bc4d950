"""Inputs that would give a plausible, wrong map unless they were caught or handled."""

import pandas as pd
import pytest
from cities import analyse_without_qgis, make_city, without_zones

from commuter_patterns.core.base.errors import InputError


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    city = make_city(tmp_path_factory.mktemp("small"), 700, seed=12)
    records = pd.read_csv(city / "records.csv", dtype=str).dropna(subset="board_time")
    return city, records, analysed(city, records, city)


def analysed(city, records, folder, stops=None, **settings):
    records.to_csv(folder / "changed.csv", index=False)
    return analyse_without_qgis(
        [folder / "changed.csv"], stops or city / "stops.csv", folder / "out", segments=1, **settings
    )[1]


@pytest.mark.slow
@pytest.mark.parametrize(("hours", "zone"), [(-8, "Asia/Shanghai"), (6, "America/Mexico_City"), (-2, "Europe/Madrid")])
def test_utc_taken_as_local_is_refused_and_the_remedy_works(small, tmp_path, hours, zone):
    city, records, expected = small
    shifted = records.assign(
        **{name: pd.to_datetime(records[name]) + pd.Timedelta(hours=hours) for name in ("board_time", "alight_time")}
    )
    with pytest.raises(InputError, match="do not look local"):
        analysed(city, shifted, tmp_path)
    pd.testing.assert_frame_equal(analysed(city, shifted, tmp_path, time_zone=zone, times_in_utc=True), expected)


def test_dates_without_times_are_refused(small, tmp_path):
    city, records, _ = small
    with pytest.raises(InputError, match="only dates"):
        analysed(city, records.assign(board_time=records.board_time.str[:10] + " 00:00:00"), tmp_path)


@pytest.mark.parametrize("period", ["%j", "%W"])
def test_ids_that_change_each_day_or_week_give_no_commuters(small, tmp_path, period):
    city, records, _ = small
    changing = records.assign(card_id=records.card_id + pd.to_datetime(records.board_time).dt.strftime(period))
    assert "commuter" not in analysed(city, changing, tmp_path)


def test_a_city_across_the_date_line_gives_the_same_cards(small, tmp_path):
    city, records, expected = small
    stops = pd.read_csv(city / "stops.csv", dtype={"stop_id": str})
    stops["stop_lon"] = (stops.stop_lon + 33) % 360 - 180
    assert stops.stop_lon.min() < -179.9 < 179.9 < stops.stop_lon.max()
    stops.to_csv(tmp_path / "stops.csv", index=False)
    moved = expected.assign(**{name: (expected[name] + 33) % 360 - 180 for name in ("home_lon", "work_lon")})
    pd.testing.assert_frame_equal(
        without_zones(analysed(city, records, tmp_path, tmp_path / "stops.csv")), without_zones(moved), atol=1e-6
    )


def test_with_coordinates_alone_one_cards_ride_puts_nothing_on_the_map(small, tmp_path):
    city, records, _ = small
    stops = pd.read_csv(city / "stops.csv", dtype={"stop_id": str}).set_index("stop_id")
    for end in ("board", "alight"):
        records = records.join(
            stops[["stop_lat", "stop_lon"]].set_axis([f"{end}_lat", f"{end}_lon"], axis=1), on=f"{end}_stop"
        )
    lone = records[:1].assign(card_id="lone", board_lat=36.3, alight_lat=36.35)
    pd.concat([records, lone]).drop(columns=["board_stop", "alight_stop"]).to_csv(tmp_path / "r.csv", index=False)
    results, cards = analyse_without_qgis([tmp_path / "r.csv"], None, tmp_path, segments=1)
    assert cards.commuter.sum() > 100
    for table in results.exact.tables.values():
        assert not table.rows.astype(str).stack().str.match(r"36\.[23]\d+, ").any(), table.name


def test_stop_ids_that_lost_their_zeros_are_named_as_that(small, tmp_path):
    city, records, _ = small
    pd.read_csv(city / "stops.csv")[["stop_id", "stop_lat", "stop_lon"]].to_csv(tmp_path / "stops.csv", index=False)
    with pytest.raises(InputError, match="leading zeros"):
        analysed(city, records, tmp_path, tmp_path / "stops.csv")
