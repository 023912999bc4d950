"""Socioeconomic classes of zones, by K-means (the paper's Figure 5)."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...base.arrays import UNKNOWN
from ...base.errors import InputError
from ...base.job import Job
from ...ingest.layers import Features
from ...ingest.text.delimited import find_column
from ...model.settings import Settings
from ...model.table import Table
from ...model.zones import Zones
from ...riders.segments.naming import distinct
from .profiles import PROFILE_HEADINGS, VARIABLES, profile_table

UNCLASSIFIED = "Not classified"
# In standard deviations from the mean of the zones.
LEVELS = {"very low": -np.inf, "low": -1.3, "medium": -0.4, "high": 0.4, "very high": 1.5}


def classify_zones(profiles: Table, settings: Settings, job: Job) -> Table:
    """Return the zone profiles with a class for each zone, found by K-means on the standardised variables.

    Classes are numbered from the lowest housing price, or from the lowest population density if there is no price.
    """
    from sklearn.cluster import KMeans

    rows = profiles.rows.copy()
    variables = [name for name in VARIABLES if name in rows]
    if len(variables) < 2:
        raise InputError(
            "Classes need two of housing price, population density and station density, and the zones have "
            f"{'only ' + str(profiles.heading(variables[0])).lower() if variables else 'none'}. Add another."
        )
    left_out = pd.Series("", rows.index, dtype=object)
    for name, reason in zip(VARIABLES, ("No price", "No population figure", "No station figure"), strict=True):
        if name in variables:
            left_out[rows[name].isna()] = reason
    if "population_km2" in variables:
        left_out[rows["population_km2"] < settings.min_density] = "Low population density"
    values = rows.loc[left_out == "", variables].astype(float)
    if (different := len(values.drop_duplicates())) < settings.zone_classes:
        raise InputError(
            f"Of {len(rows):,} zones only {different:,} have every variable, enough people and values of their own, which "
            f"is too few for {settings.zone_classes} classes. Lower ZONE_CLASSES or MIN_DENSITY, or give smaller zones."
        )
    standard = (values - values.mean()) / values.std(ddof=0).replace(0, 1)
    kmeans = KMeans(settings.zone_classes, n_init=20, random_state=settings.seed)
    [cluster] = job.map(kmeans.fit_predict, [standard.to_numpy()])
    centres = standard.groupby(cluster).mean().sort_values(variables)
    plain = pd.Series({number: _name(centre, values[cluster == number]) for number, centre in centres.iterrows()})
    names = distinct(_told_apart(plain, centres, values.groupby(cluster).mean()))
    number = pd.Series(centres.index.get_indexer(cluster) + 1, values.index)
    rows["zone_class"] = number.reindex(rows.index).astype("Int64")
    rows["class_name"] = number.map(dict(enumerate(names, 1))).reindex(rows.index).fillna(left_out)
    counts = left_out[left_out != ""].value_counts()
    reasons = ", ".join(f"{count:,} for {reason.lower()}" for reason, count in counts.items())
    note = f"{len(values):,} of {len(rows):,} zones are classified." + (f" Left out: {reasons}." if reasons else "")
    return replace(profiles, title="Zone classes", rows=rows, note=note)


def profiles_in(layer: Features, zones: Zones, fields: dict[str, str]) -> Table:
    """Read zone profiles from a layer that was profiled or classified earlier.

    `fields` maps a variable to the layer's field for it, where their names differ.
    """
    _, first = np.unique(zones.of_feature, return_index=True)
    first = first[zones.of_feature[first] != UNKNOWN]
    rows = pd.DataFrame({"zone_id": zones.ids, "zone_name": zones.names, "area_km2": zones.square_km.round(6)})
    for name in ("sales", "price", "population", "population_km2", "stations", "stations_km2", "zone_class"):
        if fields.get(name) or find_column(layer.fields.columns, [name]):
            rows[name] = layer.amounts(fields.get(name) or name, f"{name.removesuffix('_km2').upper()}_FIELD")[first]
    if "zone_class" in rows:
        rows["class_name"] = layer.fields[layer.field_named("class_name", "ZONES")].to_numpy()[first]
    return profile_table(zones, rows)


def class_names(classified: Table) -> dict[int, str]:
    named = classified.rows.dropna(subset="zone_class").drop_duplicates("zone_class").sort_values("zone_class")
    return dict(zip(named["zone_class"].astype(int), named["class_name"], strict=True))


def class_summary(classified: Table) -> Table:
    groups = classified.rows.groupby(["zone_class", "class_name"])
    rows = groups[[name for name in VARIABLES if name in classified.rows]].mean().round(2)
    rows.insert(0, "zones", groups.size())
    note = f"Means over each class's zones. {classified.note}"
    return Table("zone_classes", "Zone classes", rows.reset_index(), note, headings=PROFILE_HEADINGS)


def _told_apart(names: pd.Series, centres: pd.DataFrame, means: pd.DataFrame) -> list[str]:
    """Return the class names. Classes that share a name get the figure in which they differ most added to it."""
    for name, alike in names[names.duplicated(keep=False)].groupby(names):
        variable = centres.loc[alike.index].std().idxmax()
        word = {"price": "mean price", "population_km2": "people per km²", "stations_km2": "stations per km²"}[variable]
        with_means = [f"{name} ({float(f'{mean:.3g}'):,.10g} {word})" for mean in means[variable][names.index]]
        names = names.mask(names == name, with_means)
    return list(names)


def _name(centre: pd.Series, members: pd.DataFrame) -> str:
    def level(variable: str) -> str:
        return [name for name, least in LEVELS.items() if centre[variable] >= least][-1]

    words = {"price": "price", "population_km2": "density"}
    parts = [f"{level(variable)} {word}" for variable, word in words.items() if variable in centre]
    if "stations_km2" in centre:
        served = (members["stations_km2"] > 0).mean()
        if served < 0.1:
            amount = "no"
        elif served < 0.5 or centre["stations_km2"] < LEVELS["medium"]:
            amount = "little"
        else:
            amount = "much" if centre["stations_km2"] >= LEVELS["high"] else "some"
        parts.append(f"{amount} subway")
    return ", ".join(parts)
