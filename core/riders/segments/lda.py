"""Latent Dirichlet allocation for a small vocabulary, by the variational Bayes of Hoffman, Blei and Bach (2010).

The updates are those of scikit-learn's batch method. With at most 168 words they are a few dense products over
a block of documents, where scikit-learn loops over the documents.
"""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from scipy.special import digamma, gammaln

from ...base.arrays import Array
from .mixture import fit_mixture
from .perplexity import perplexity

# As in scikit-learn: a document is settled when its weights move less than this on average.
TOLERANCE, MAX_DOCUMENT_STEPS = 1e-3, 100
BLOCK_ROWS = 2048


@dataclass
class DenseLDA:
    """A topic model with scikit-learn's interface.

    Both priors are 1 / `n_components`. `components_` holds each topic's variational word weights.
    """

    n_components: int
    n_init: int = 8
    max_iter: int = 10
    random_state: int = 0
    components_: Array = field(default_factory=lambda: np.zeros((0, 0)), repr=False)

    @property
    def prior(self) -> float:
        return 1 / self.n_components

    def fit(self, counts: Array, outline: Array | None = None) -> DenseLDA:
        """Fit the topics, starting from the best of `n_init` mixtures of unigrams, since random starts often end badly.

        The mixtures are fitted to `outline`, another view of the same documents, if there is one.
        """
        used = np.flatnonzero(counts.any(axis=0))
        dense = np.ascontiguousarray(counts[:, used], np.float32)
        rng = np.random.default_rng(self.random_state)
        membership = fit_mixture(dense if outline is None else outline, self.n_components, self.n_init, rng)
        weights = self.prior + membership * dense.sum(axis=1, keepdims=True)
        self.components_ = np.full((self.n_components, counts.shape[1]), self.prior)
        self.components_[:, used] += membership.T @ dense
        for _ in range(self.max_iter):
            topics = self._word_factors()[:, used]
            expected = np.zeros(topics.shape)
            for rows in _blocks(len(dense)):
                for _ in range(2):
                    factors, ratio = _explain(dense[rows], weights[rows], topics)
                    weights[rows] = self.prior + factors * (ratio @ topics.T)
                expected += factors.T @ ratio
            self.components_[:, used] = self.prior + expected * topics
        return self

    def transform(self, counts: Array) -> Array:
        """Each document's shares of the topics."""
        weights = self._weights(counts)
        return weights / weights.sum(axis=1, keepdims=True)

    def predict(self, counts: Array) -> Array:
        return self._weights(counts).argmax(axis=1)

    def perplexity(self, counts: Array) -> float:
        """Return the perplexity as scikit-learn does: from the whole variational bound, with the topics' own prior."""
        bound = self.document_bound(counts)[0] + self._prior_term(self.components_)
        return perplexity(bound, counts.sum(dtype=float))

    def document_bound(self, counts: Array) -> tuple[float, Array]:
        """A lower bound on the log likelihood of the documents given the topics, and their topic weights."""
        weights = self._weights(counts).astype(float)
        likelihood = np.exp(_expected_log(weights)) @ np.exp(_expected_log(self.components_))
        return float(np.sum(counts * np.log(likelihood + 1e-300))) + self._prior_term(weights), weights

    def _prior_term(self, weights: Array) -> float:
        term = np.sum((self.prior - weights) * _expected_log(weights) + gammaln(weights) - gammaln(self.prior))
        return float(term + np.sum(gammaln(self.prior * weights.shape[1]) - gammaln(weights.sum(axis=1))))

    def _word_factors(self) -> Array:
        # The floor keeps float32 clear of subnormal numbers, which are very slow.
        return np.maximum(np.exp(_expected_log(self.components_)), 1e-18).astype(np.float32)

    def _weights(self, counts: Array) -> Array:
        used = np.flatnonzero(counts.any(axis=0))
        topics = self._word_factors()[:, used]
        blocks = (np.ascontiguousarray(counts[rows][:, used], np.float32) for rows in _blocks(len(counts)))
        return np.concatenate([self._settle(block, topics) for block in blocks])

    def _settle(self, counts: Array, topics: Array) -> Array:
        settled = np.ones((len(counts), self.n_components), np.float32)
        rows, weights = np.arange(len(counts)), settled.copy()
        average = np.full(self.n_components, 1 / self.n_components, np.float32)
        for _ in range(MAX_DOCUMENT_STEPS):
            factors, ratio = _explain(counts, weights, topics)
            updated = self.prior + factors * (ratio @ topics.T)
            moving = np.abs(updated - weights) @ average >= TOLERANCE
            weights = updated
            if not moving.all():
                settled[rows[~moving]] = weights[~moving]
                rows, weights, counts = rows[moving], weights[moving], counts[moving]
            if not len(rows):
                break
        settled[rows] = weights
        return settled


def _blocks(rows: int) -> list[slice]:
    return [slice(start, start + BLOCK_ROWS) for start in range(0, rows, BLOCK_ROWS)]


def _explain(counts: Array, weights: Array, topics: Array) -> tuple[Array, Array]:
    """Each document's topic factors, and its counts over what those predict. A factor's scale cancels out."""
    factors = _exp_digamma(weights)
    ratio = factors @ topics
    return factors, np.divide(counts, ratio, out=ratio)


def _exp_digamma(x: Array) -> Array:
    """Return exp(digamma(x)) to float32's precision, several times faster than SciPy.

    It takes three steps of the recurrence, then the asymptotic series.
    """
    shifted = x + 2.5
    series = shifted + (1 / 24 - 37 / 5760 / (shifted * shifted)) / shifted
    return series * np.exp(-1 / x - 1 / (x + 1) - 1 / (x + 2))


def _expected_log(weights: Array) -> Array:
    return digamma(weights) - digamma(weights.sum(axis=1, keepdims=True))
