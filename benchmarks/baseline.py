"""The road from CSV to the six indicators in vectorised pandas, as an analyst would write it.

It is given the stop groups, and covers what the sample city needs: rides, in one file, with routes.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from ..core.base.geodesy import positions
from ..core.model.settings import SAMPLE_HOLIDAY

MINUTE = pd.Timedelta(minutes=1)


def read_legs(records: Path, stops: pd.DataFrame) -> pd.DataFrame:
    """`stops` is indexed by id, with `group`, `lon` and `lat`."""
    types = {"card_id": "category", "route": "category", "board_stop": "category", "alight_stop": "category"}
    legs = pd.read_csv(records, usecols=[*types, "board_time", "alight_time"], dtype=dict.fromkeys(types, str)).astype(
        types
    )
    legs = legs.dropna(subset=["card_id", "board_time"])
    for end in ("board", "alight"):
        legs[f"{end}_time"] = pd.to_datetime(legs[f"{end}_time"], format="%Y-%m-%d %H:%M:%S")
        legs[f"{end}_stop"] = legs[f"{end}_stop"].cat.set_categories(stops.index).cat.codes
        legs[f"{end}_group"] = np.append(stops["group"], -1)[legs[f"{end}_stop"]]
    legs["card"], legs["route"] = legs["card_id"].cat.codes, legs["route"].cat.codes
    legs = legs[(legs["board_stop"] != legs["alight_stop"]) | (legs["board_stop"] < 0)].sort_values(
        ["card", "board_time"]
    )
    keys = legs[["card", "board_stop", "route"]]
    legs = legs[~((keys == keys.shift()).all(axis=1) & (legs["board_time"].diff() <= MINUTE))]
    legs["day"] = (legs["board_time"] - 240 * MINUTE).dt.normalize()
    daily = legs.groupby(["card", "day"]).size()
    return legs[~legs["card"].isin(daily[daily > 40].index.get_level_values("card"))].reset_index(drop=True)


def chain(legs: pd.DataFrame, stops: pd.DataFrame) -> pd.DataFrame:
    before = legs[["card", "route", "board_time", "alight_time", "board_group"]].shift()
    soon = (legs["board_time"] - before["alight_time"] <= 30 * MINUTE) | (
        before["alight_time"].isna() & (legs["board_time"] - before["board_time"] <= 60 * MINUTE)
    )
    points = positions(np.append(stops["lon"], np.nan), np.append(stops["lat"], np.nan))
    far = np.linalg.norm(points[legs["board_stop"]] - points[legs["alight_stop"].shift(fill_value=-1)], axis=1) > 1000
    ends_at = legs["alight_group"].where(legs["alight_group"] >= 0)
    continues = (
        (legs["card"] == before["card"])
        & soon
        & ~far
        & (legs["route"] != before["route"])
        & (ends_at != before["board_group"])
    )
    while (returns := continues & (ends_at == legs["board_group"].where(~continues).ffill())).any():
        continues &= ~(returns & (returns.groupby((~continues).cumsum()).cumsum() == 1))
    journey = (~continues).cumsum()
    journeys = legs.loc[~continues, ["card", "card_id", "day", "board_time", "board_stop", "board_group"]].reset_index(
        drop=True
    )
    last = legs.loc[~continues.shift(-1, fill_value=False), ["alight_time", "alight_stop", "alight_group"]].reset_index(
        drop=True
    )
    steps = pd.util.hash_array((legs["route"].astype(np.int64) * 100 + legs.groupby(journey).cumcount()).to_numpy())
    return pd.concat([journeys, last], axis=1).assign(routes=pd.Series(steps).groupby(journey).sum().to_numpy())


def indicators(journeys: pd.DataFrame) -> pd.DataFrame:
    per_day = journeys.groupby("day").size()
    working = per_day.index[
        (per_day.index.dayofweek < 5) & (per_day.index != SAMPLE_HOLIDAY) & (per_day >= per_day.max() / 10)
    ]
    journeys = journeys[journeys["day"].isin(working)].assign(hour=lambda rows: rows["board_time"].dt.hour)
    opens, closes = (~journeys.duplicated(["card", "day"], keep=keep) for keep in ("first", "last"))
    morning = journeys["hour"].between(4, 11)
    firsts, lasts = journeys[opens & (~closes | morning)], journeys[closes & (~opens | ~morning)]
    out, back = (journeys[rows].reset_index(drop=True) for rows in (opens & ~closes, closes & ~opens))
    mirrored = (out["board_group"] == back["alight_group"]) & (out["alight_group"] == back["board_group"])
    mirrored &= (out["board_group"] >= 0) & (out["alight_group"] >= 0)
    places = pd.concat(
        [firsts[["card"]].assign(place=firsts["alight_group"]), lasts[["card"]].assign(place=lasts["board_group"])]
    )

    def top_two(rows: pd.DataFrame) -> pd.Series:
        return rows.value_counts(["card", "routes"]).groupby("card").head(2).groupby("card").sum()

    def entropy(rows: pd.DataFrame, column: str) -> pd.Series:
        counts = rows.groupby(["card", column]).size()
        shares = counts / counts.groupby("card").transform("sum")
        bits = (-shares * np.log2(shares)).groupby("card")
        return bits.sum() / np.log2(bits.size().clip(lower=2))

    cards = pd.DataFrame(
        {"card_id": journeys.groupby("card")["card_id"].first(), "n_day": opens.groupby(journeys["card"]).sum()}
    )
    cards["n_trip"] = journeys.groupby("card").size()
    cards["n_route"] = top_two(firsts).add(top_two(lasts), fill_value=0)
    cards["n_symmetry"] = mirrored.groupby(out["card"]).sum().reindex(cards.index, fill_value=0)
    cards["e_time"] = entropy(firsts, "hour").add(entropy(lasts, "hour"), fill_value=0) / 2
    return cards.assign(e_place=entropy(places[places["place"] >= 0], "place"))


def stays(journeys: pd.DataFrame, stops: pd.DataFrame) -> pd.DataFrame:
    """From each arrival to the card's next departure, where both are at one stop group."""
    following = journeys[["card", "board_time", "board_group"]].shift(-1)
    here = (journeys["card"] == following["card"]) & (journeys["alight_group"] == following["board_group"])
    here &= (journeys["alight_group"] >= 0) & (journeys["alight_time"] < following["board_time"])
    rows = journeys.loc[here, ["card_id", "alight_time", "alight_group"]].set_axis(
        ["card_id", "start", "place"], axis=1
    )
    place = rows["place"].to_numpy()
    return rows.assign(
        end=following["board_time"][here], lon=stops["lon"].to_numpy()[place], lat=stops["lat"].to_numpy()[place]
    )
