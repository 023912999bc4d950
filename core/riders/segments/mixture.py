"""A mixture of unigrams: each document has one topic. It gives LDA its start."""

import numpy as np

from ...base.arrays import Array

SCOUT_ROWS, SCOUT_STEPS, STEPS = 2000, 12, 30
SMOOTHING = 0.05


def fit_mixture(counts: Array, topics: int, starts: int, rng: np.random.Generator) -> Array:
    """Each document's probability of each topic, from the likeliest of several starts."""
    scout = counts[:SCOUT_ROWS]
    tries = [_improve(scout, _seeds(scout, topics, rng), SCOUT_STEPS) for _ in range(starts)]
    log_topics = max(tries, key=lambda found: found[0])[1]
    return _improve(counts, log_topics, STEPS)[2].T


def _seeds(counts: Array, topics: int, rng: np.random.Generator) -> Array:
    """Return starting topics as log shares of the words.

    They are chosen by greedy k-means++ on the square roots of word shares, so that small, distinct patterns get a seed.
    """
    points = np.sqrt(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))
    nearest = np.full(len(points), 2, np.float32)
    chosen = []
    for _ in range(topics):
        weights = nearest.astype(float) ** 2 + 1e-12
        options = rng.choice(len(points), 6, p=weights / weights.sum())
        gaps = np.minimum(nearest, np.maximum(2 - 2 * points[options] @ points.T, 0))
        best = (gaps**2).sum(axis=1).argmin()
        chosen.append(options[best])
        nearest = gaps[best]
    return _log_shares(counts[chosen] + counts.mean(axis=0) + SMOOTHING)


def _improve(counts: Array, log_topics: Array, steps: int) -> tuple[float, Array, Array]:
    """Expectation and maximisation. Returns the log likelihood, the topics, and the memberships by topic."""
    log_sizes = np.zeros((len(log_topics), 1), np.float32)
    likelihood = -np.inf
    for _ in range(steps):
        scores = log_topics @ counts.T + log_sizes
        top = scores.max(axis=0)
        # The floor keeps float32 clear of subnormal numbers, which are very slow.
        membership = np.exp(np.maximum(scores - top, -40))
        total = membership.sum(axis=0)
        membership /= total
        log_topics = _log_shares(membership @ counts + SMOOTHING)
        log_sizes = _log_shares(membership.sum(axis=1)[None] + 1).T
        likelihood, before = float(np.sum(top + np.log(total), dtype=float)), likelihood
        if abs(likelihood - before) < 1e-3 * len(counts):
            break
    return likelihood, log_topics, membership


def _log_shares(weights: Array) -> Array:
    return np.log(weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
