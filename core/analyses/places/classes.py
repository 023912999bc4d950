"""Socioeconomic classes of zones, by K-means (the paper's Figure 5)."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...base.arrays import UNKNOWN
from ...base.errors import InputError
from ...base.job import Job
from ...base.messages import paragraph, say
from ...ingest.layers import Features
from ...ingest.text.delimited import find_column
from ...model.settings import Settings
from ...model.table import Table
from ...model.zones import Zones
from ...riders.segments.naming import distinct
from .profiles import PROFILE_HEADINGS, VARIABLES, profile_table

UNCLASSIFIED = say("Not classified")
# In standard deviations from the mean of the zones.
LEVELS = {say("very low"): -np.inf, say("low"): -1.3, say("medium"): -0.4, say("high"): 0.4, say("very high"): 1.5}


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
    for name, reason in zip(
        VARIABLES, (say("No price"), say("No population figure"), say("No station figure")), strict=True
    ):
        if name in variables:
            left_out[rows[name].isna()] = reason
    if "population_km2" in variables:
        left_out[rows["population_km2"] < settings.min_density] = say("Low population density")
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
    plain = pd.Series(
        {number: _name(centre, values[cluster == number]) for number, centre in centres.iterrows()}, dtype=object
    )
    names = distinct(_told_apart(plain, centres, values.groupby(cluster).mean()))
    number = pd.Series(centres.index.get_indexer(cluster) + 1, values.index)
    rows["zone_class"] = number.reindex(rows.index).astype("Int64")
    rows["class_name"] = left_out.mask(
        left_out == "", pd.Series(np.array(names, object)[number - 1], values.index, object)
    )
    reasons = [
        say("{reason} ({count:,})", count=count, reason=reason)
        for reason, count in left_out[left_out != ""].value_counts().items()
    ]
    note = say("{classified:,} of {zones:,} zones are classified.", classified=len(values), zones=len(rows))
    note += say(" Left out: {reasons}.", reasons=reasons) if reasons else ""
    return replace(profiles, title=say("Zone classes"), rows=rows, note=note)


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
    note = paragraph(say("Means over each class's zones."), classified.note)
    rows = rows.reset_index()
    rows["class_name"] = pd.Series([*map(class_names(classified).get, rows["zone_class"])], dtype=object)
    return Table("zone_classes", "Zone classes", rows, note, headings=PROFILE_HEADINGS)


def _told_apart(names: pd.Series, centres: pd.DataFrame, means: pd.DataFrame) -> list[str]:
    """Return the class names. Classes that share a name get the figure in which they differ most added to it."""
    for name, alike in names[names.duplicated(keep=False)].groupby(names):
        variable = centres.loc[alike.index].std().idxmax()
        word = {
            "price": say("mean price"),
            "population_km2": say("people per km²"),
            "stations_km2": say("stations per km²"),
        }[variable]
        with_means = [
            say("{name} ({mean:,.10g} {word})", name=alike.iloc[0], mean=float(f"{mean:.3g}"), word=word)
            for mean in means[variable][names.index]
        ]
        names = names.mask(names == name, pd.Series(with_means, names.index, object))
    return list(names)


def _name(centre: pd.Series, members: pd.DataFrame) -> str:
    def level(variable: str) -> str:
        return [name for name, least in LEVELS.items() if centre[variable] >= least][-1]

    parts = [say("{level} price", level=level("price"))] if "price" in centre else []
    parts += [say("{level} density", level=level("population_km2"))] if "population_km2" in centre else []
    if "stations_km2" in centre:
        served = (members["stations_km2"] > 0).mean()
        if served < 0.1:
            parts.append(say("no subway"))
        elif served < 0.5 or centre["stations_km2"] < LEVELS[say("medium")]:
            parts.append(say("little subway"))
        else:
            parts.append(say("much subway") if centre["stations_km2"] >= LEVELS[say("high")] else say("some subway"))
    return say("{parts}", parts=parts)
