"""How many segments the commuters fall into, and how well those repeat."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...base.arrays import Array
from ...base.job import Job
from .documents import outline
from .lda import DenseLDA
from .perplexity import perplexity

SWEEP_DOCUMENTS = 6000
# A small city is cheap to fit and noisy to judge, so it is split more often.
MAX_SPLITS = 5
MIN_HALF_PER_TOPIC = 5
# Calibrated so that planted cities of 3 to 8 patterns get about their own number.
CLOSE = 1.02
REPEATS = 0.5


def try_counts(counts: Array, candidates: Sequence[int], seed: int, job: Job) -> pd.DataFrame:
    """Score each candidate number of segments, K, by fitting two separate halves of the commuters.

    `perplexity` is that of each half under the other's topics. `stability` is the adjusted Rand index between the
    two fits' segments for all of them.
    """
    counts = counts[:SWEEP_DOCUMENTS]
    candidates = [topics for topics in candidates if topics * MIN_HALF_PER_TOPIC * 2 <= len(counts)]
    splits = int(np.clip(SWEEP_DOCUMENTS // max(len(counts), 1), 1, MAX_SPLITS))

    def trial(task: tuple[int, int]) -> tuple[int, float, float]:
        topics, split = task
        order = np.random.default_rng([seed, split]).permutation(len(counts))
        one, other = counts[order[::2]], counts[order[1::2]]
        first = DenseLDA(topics, random_state=seed).fit(one, outline(one))
        second = DenseLDA(topics, random_state=seed + 1).fit(other, outline(other))
        bound_one, held_one = second.document_bound(one)
        bound_other, held_other = first.document_bound(other)
        by_first = np.append(first.predict(one), held_other.argmax(axis=1))
        by_second = np.append(held_one.argmax(axis=1), second.predict(other))
        return topics, perplexity(bound_one + bound_other, float(counts.sum())), adjusted_rand(by_first, by_second)

    trials = job.map(trial, [(topics, split) for topics in reversed(candidates) for split in range(splits)])
    return pd.DataFrame(trials, columns=["k", "perplexity", "stability"]).groupby("k", as_index=False).mean()


def choose_count(curve: pd.DataFrame) -> int:
    """Return the smallest stable number of segments whose perplexity is close to the best stable one's, or else 1."""
    repeating = curve[curve["stability"] >= REPEATS]
    if repeating.empty:
        return 1
    return int(repeating["k"][repeating["perplexity"] <= CLOSE * repeating["perplexity"].min()].min())


def adjusted_rand(one: Array, other: Array) -> float:
    """Return the adjusted Rand index of two labellings.

    It equals scikit-learn's, but importing that package would take longer than trying every number of segments.
    """
    width = int(other.max()) + 1
    table = np.bincount(one * width + other, minlength=(int(one.max()) + 1) * width).reshape(-1, width).astype(float)
    both, rows, columns = (float(np.sum(n * (n - 1) / 2)) for n in (table, table.sum(axis=1), table.sum(axis=0)))
    chance = rows * columns / (len(one) * (len(one) - 1) / 2)
    return (both - chance) / ((rows + columns) / 2 - chance) if rows + columns > 2 * chance else 0.0
