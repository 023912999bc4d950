"""Fill in a home-to-work matrix from its published cells and margins, by proportional fitting."""

import numpy as np
import pandas as pd
import shapely
from scipy.optimize import brentq
from scipy.spatial.distance import cdist

from ...base.arrays import UNKNOWN, Array

# The fit holds a number for each pair of zones.
MAX_ESTIMATED_ZONES = 5000
FITTING_STEPS = 25
# Limits on the decay per km times the mean commute. It can be negative, as hidden flows can be longer than random.
DECAY_LIMITS = (-3.0, 12.0)
# Cells are rounded to the smallest of these that keeps the table within about a million rows.
STEPS, MAX_STEPS = (0.01, 0.1, 0.5, 1.0), 1_000_000
# The mean distance between two random points of a disc, over its radius.
WITHIN_DISC = 128 / (45 * np.pi)


def estimate_matrix(shown: pd.DataFrame, zones: pd.DataFrame, total: int, mean_km: float) -> pd.DataFrame:
    """Return a full home-to-work matrix that keeps the published cells and estimates the others.

    `shown` has `home_zone`, `work_zone` and `commuters`. `zones` has `zone_id`, `geometry`, `homes` and `jobs`. Each
    zone's remaining commuters are spread with the decay by distance that gives the mean commute.
    """
    if not len(zones):
        return shown
    ids = pd.Index(zones["zone_id"], dtype=object)
    home, work = (ids.get_indexer(shown[end]) for end in ("home_zone", "work_zone"))
    # Blurring can publish a pair of zones while it hides the total of one of them.
    listed = np.minimum(home, work) != UNKNOWN
    home, work, known = home[listed], work[listed], shown["commuters"].to_numpy(float)[listed]
    km, rest = _distances(zones["geometry"].to_numpy(), mean_km), total - known.sum()
    cells = np.zeros(km.shape, np.float32)
    if rest > 0:
        homes = _remainders(zones["homes"], np.bincount(home, known, len(ids)), total)
        jobs = _remainders(zones["jobs"], np.bincount(work, known, len(ids)), total)
        is_open = np.ones(km.shape, bool)
        is_open[home, work] = False

        def fitted(decay: float) -> Array:
            weights = np.exp(km * np.float32(-decay / max(mean_km, 0.1))).clip(1e-15, 1e15) * is_open
            return _fit(weights, homes, jobs, rest)

        def excess_km(decay: float) -> float:
            return float(np.vdot(fitted(decay), km) + known @ km[home, work]) / total - mean_km

        low, high = DECAY_LIMITS
        cells = fitted(
            low if excess_km(low) <= 0 else high if excess_km(high) >= 0 else brentq(excess_km, low, high, xtol=0.05)
        )
    step = next((step for step in STEPS if total <= step * MAX_STEPS), STEPS[-1])
    # Rounding the running sum keeps the total, however many cells are smaller than a step.
    cells = np.diff(np.round(np.cumsum(cells, dtype=float) / step), prepend=0).reshape(km.shape) * step
    is_off = abs(rest - cells.sum()) > 0.005 * total
    cells[home, work] = known * (total - cells.sum()) / max(known.sum(), 1) if is_off else known
    home, work = np.nonzero(cells)
    ends = {name: pd.Categorical.from_codes(zone, ids) for name, zone in (("home_zone", home), ("work_zone", work))}
    return pd.DataFrame(ends | {"commuters": cells[home, work].round(2)})


def _distances(geometry: Array, mean_km: float) -> Array:
    """Return the km between all zones' centres. A place outside the zones is taken to lie `mean_km` from each."""
    centres = np.column_stack([axis(shapely.centroid(geometry)) for axis in (shapely.get_x, shapely.get_y)]) / 1000
    km = cdist(centres, centres).astype(np.float32)
    np.fill_diagonal(km, WITHIN_DISC * np.sqrt(shapely.area(geometry) / np.pi) / 1000)
    return np.nan_to_num(km, nan=mean_km)


def _remainders(published: pd.Series, in_shown_cells: Array, total: int) -> Array:
    """Return each zone's commuters who are in no published cell. Zones with a hidden total share the rest evenly."""
    counts = published.to_numpy(float, na_value=np.nan)
    counts = np.nan_to_num(counts, nan=max(total - np.nansum(counts), 0) / max(np.isnan(counts).sum(), 1))
    # A tiny amount in every zone lets the fit place commuters even where blurring has left no room for them.
    return (np.maximum(counts - in_shown_cells, 0) + 1e-4).astype(np.float32)


def _fit(weights: Array, homes: Array, jobs: Array, total: float) -> Array:
    """Scale the rows and the columns of the weights in turn, until their sums are in the margins' proportions."""
    by_job = jobs = jobs * (homes.sum() / jobs.sum())
    for _ in range(FITTING_STEPS):
        by_home = homes / np.maximum(weights @ by_job, 1e-20)
        by_job = jobs / np.maximum(by_home @ weights, 1e-20)
    weights *= by_home[:, None]
    weights *= by_job
    return weights * np.float32(total / max(weights.sum(dtype=float), 1e-20))
