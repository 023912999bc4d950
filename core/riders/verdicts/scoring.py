"""F1 and AUC with their uncertainty, which on a test part of 200 responses is several hundredths."""

from typing import Any

import numpy as np

from ...base.arrays import Array, begins_run
from ...base.messages import say
from ...model.figures import ratio
from ...model.table import Heading, headings

RESAMPLES = 2000
MAX_CELLS = 5_000_000
SCORE_HEADINGS = headings(auc="AUC", f1_gap="F1 less LightGBM's") | {
    f"{name}_{end}": Heading(say("{title}, {word}", title=title, word=word))
    for name, title in (("f1", "F1"), ("auc", "AUC"), ("f1_gap", say("Gap")))
    for end, word in (("low", say("from")), ("high", say("to")))
}


def scores(labels: Array, verdicts: Array, ranking: Array, seed: int) -> dict[str, Any]:
    """Return F1 and AUC with 95% bootstrap intervals, and the counts of right and wrong verdicts.

    AUC comes from `ranking`, since from the verdicts it would only repeat the accuracy.
    """
    weights = resamples(len(labels), seed)
    found: dict[str, Any] = with_interval("f1", f1(labels, verdicts, weights))
    found |= with_interval("auc", auc(labels, ranking, weights))
    cells = np.bincount(2 * labels + verdicts, minlength=4).tolist()
    names = ("true_negatives", "false_positives", "false_negatives", "true_positives")
    return found | dict(zip(names, cells, strict=True))


def resamples(rows: int, seed: int) -> Array:
    """Return how often each row is drawn in each bootstrap resample. The first resample is the original sample."""
    count = int(np.clip(MAX_CELLS // rows, 200, RESAMPLES))
    return np.vstack([np.ones(rows), np.random.default_rng(seed).multinomial(rows, np.full(rows, 1 / rows), count)])


def with_interval(name: str, values: Array) -> dict[str, float]:
    low, high = np.nanquantile(values[1:], [0.025, 0.975])
    named = {name: values[0], f"{name}_low": low, f"{name}_high": high}
    return {key: round(float(value), 4) for key, value in named.items()}


def f1(labels: Array, verdicts: Array, weights: Array) -> Array:
    return ratio(2 * weights @ (labels * verdicts), weights @ (labels + verdicts))


def auc(labels: Array, ranking: Array, weights: Array) -> Array:
    """The chance that a commuter ranks above a non-commuter, a tie counting half."""
    order = np.argsort(ranking)
    ties = np.flatnonzero(begins_run(ranking[order]))
    commuters, others = (np.add.reduceat((weights * side)[:, order], ties, axis=1) for side in (labels, 1 - labels))
    wins = (commuters * (others.cumsum(axis=1) - others / 2)).sum(axis=1)
    return ratio(wins, commuters.sum(axis=1) * others.sum(axis=1))
