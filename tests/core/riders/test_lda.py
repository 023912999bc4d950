import numpy as np
import pytest
from planted import documents_of
from scipy.special import digamma
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.metrics import adjusted_rand_score

from commuter_patterns.core.riders.segments.documents import outline
from commuter_patterns.core.riders.segments.lda import DenseLDA
from commuter_patterns.core.riders.segments.naming import name_segment
from commuter_patterns.core.riders.segments.selection import adjusted_rand, choose_count, try_counts


def test_from_the_same_topics_assignments_and_perplexity_are_scikit_learns():
    counts, _ = documents_of(6, seed=900, cards=15_000, blur=0.6)
    ours = DenseLDA(6).fit(counts, outline(counts))
    theirs = LatentDirichletAllocation(6, max_iter=1, random_state=0).fit(counts[:20].astype(float))
    theirs.components_ = ours.components_
    theirs.exp_dirichlet_component_ = np.exp(
        digamma(ours.components_) - digamma(ours.components_.sum(axis=1, keepdims=True))
    )
    assert np.mean(ours.predict(counts) == theirs.transform(counts.astype(float)).argmax(axis=1)) >= 0.999
    assert ours.perplexity(counts) == pytest.approx(theirs.perplexity(counts.astype(float)), rel=1e-4)


@pytest.mark.slow
def test_overlapping_patterns_are_found_better_than_by_scikit_learn():
    counts, pattern = documents_of(6, seed=901, cards=4000, blur=0.6)
    ours = [
        adjusted_rand_score(pattern, DenseLDA(6, random_state=seed).fit(counts, outline(counts)).predict(counts))
        for seed in range(5)
    ]
    theirs = [
        adjusted_rand_score(
            pattern, LatentDirichletAllocation(6, random_state=seed).fit_transform(counts).argmax(axis=1)
        )
        for seed in range(5)
    ]
    assert np.median(ours) > np.median(theirs) + 0.05


@pytest.mark.parametrize("patterns", [3, 4, 6, 8])
def test_the_chosen_number_is_within_one_of_the_truth(job, patterns):
    counts, _ = documents_of(patterns, seed=910 + patterns, cards=20_000)
    assert abs(choose_count(try_counts(counts, range(2, 11), 0, job)) - patterns) <= 1


def test_noise_is_not_divided(job):
    counts = np.random.default_rng(0).multinomial(35, np.full(168, 1 / 168), 4000).astype(np.float32)
    assert choose_count(try_counts(counts, range(2, 5), 0, job)) == 1


def test_adjusted_rand_is_scikit_learns():
    one = np.random.default_rng(0).integers(0, 4, 300)
    other = np.where(np.arange(300) % 3, one, 5)
    assert adjusted_rand(one, other) == pytest.approx(adjusted_rand_score(one, other))


@pytest.mark.parametrize(
    ("hours", "night", "name"),
    [
        ({7: 5, 17: 4, 18: 1}, 0, "Two peaks, 07:00 and 17:00"),
        ({13: 5, 22: 5}, 0, "Late shift, 13:00 and 22:00"),
        ({21: 5, 6: 5}, 0.9, "Night shift, 21:00 and 06:00"),
        ({8: 20, 17: 1}, 0, "Morning only, 08:00"),
        ({6: 12, **dict.fromkeys(range(14, 22), 1)}, 0, "Morning peak, 06:00"),
        (dict.fromkeys(range(9, 19), 1), 0, "Flexible hours, most at 09:00"),
    ],
)
def test_names(hours, night, name):
    assert str(name_segment(np.bincount(list(hours), list(hours.values()), 24), night, 4)) == name
