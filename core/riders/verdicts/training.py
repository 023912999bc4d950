"""Train LightGBM on a survey (the paper's section 4.2)."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold, train_test_split

from ...base.arrays import Array
from ...base.job import Job
from ...ingest.survey import require_both_answers
from ...model.dataset import Dataset
from ..indicators import SIX
from .classifier import Classifier, exit_shares, features, lightgbm
from .scoring import scores

TEST_SHARE, FOLDS = 0.2, 5
# The paper's winner is among these: 0.05, depth 3, 30 rows a leaf, 120 trees.
GRID = {"learning_rate": (0.05, 0.1), "max_depth": (2, 3, 5), "min_data_in_leaf": (10, 30)}
TREES = (40, 80, 120, 160)


@dataclass(frozen=True)
class Split:
    """The usable responses, split into training and test rows.

    `passed` marks those that the records do not contradict.
    """

    features: Array
    labels: Array
    is_test: Array
    passed: Array
    seed: int

    def rows(self, test: bool, checked: bool = True) -> tuple[Array, Array]:
        chosen = (self.is_test == test) & (self.passed | (not checked))
        return self.features[chosen], self.labels[chosen]

    def folds(self) -> list[tuple[Array, Array]]:
        return list(StratifiedKFold(FOLDS, shuffle=True, random_state=self.seed).split(*self.rows(test=False)))


def split_responses(responses: pd.DataFrame, seed: int) -> Split:
    labels, passed = responses["commuter"].to_numpy(int), ~responses["contradicted"].to_numpy(bool)
    require_both_answers(labels[passed])
    is_test = np.zeros(len(labels), bool)
    rows = np.flatnonzero(passed)
    is_test[train_test_split(rows, test_size=TEST_SHARE, stratify=labels[rows], random_state=seed)[1]] = True
    is_test[np.random.default_rng(seed).permutation(np.flatnonzero(~passed))[:: round(1 / TEST_SHARE)]] = True
    return Split(features({name: responses[name].to_numpy() for name in SIX}), labels, is_test, passed, seed)


def train(responses: pd.DataFrame, dataset: Dataset, job: Job) -> Classifier:
    """Tune on the training part, score on the test part, then fit on every response that passed the check."""
    split = split_responses(responses, dataset.settings.seed)
    chosen = tune(split, job)
    training: dict[str, Any] = {"responses": int(split.passed.sum()), "parameters": chosen}
    for name, checked in (("test", True), ("test_without_check", False)):
        inputs, labels = split.rows(test=True, checked=checked)
        probability = fit(*split.rows(test=False, checked=checked), chosen).predict(inputs, num_threads=1)
        training[name] = {"responses": len(labels), **scores(labels, probability >= 0.5, probability, split.seed)}
    booster = fit(split.features[split.passed], split.labels[split.passed], chosen)
    return Classifier(booster.model_to_string(), dataset.working_days, exit_shares(dataset), training)


def tune(split: Split, job: Job) -> dict[str, Any]:
    """The parameters with the least cross-validated log loss. One fit serves every number of trees."""
    inputs, labels = split.rows(test=False)
    folds = split.folds()
    candidates = [dict(zip(GRID, values, strict=True)) for values in product(*GRID.values())]
    lightgbm()

    def losses(parameters: dict[str, Any]) -> Array:
        total = np.zeros(len(TREES))
        for fitting, held_out in folds:
            job.check()
            booster = fit(inputs[fitting], labels[fitting], parameters | {"trees": max(TREES)})
            for index, trees in enumerate(TREES):
                margin = booster.predict(inputs[held_out], num_iteration=trees, raw_score=True, num_threads=1)
                total[index] += np.logaddexp(0, np.where(labels[held_out], -margin, margin)).sum()
        return total

    table = np.array(job.map(losses, candidates))
    best, trees = np.unravel_index(table.argmin(), table.shape)
    return candidates[best] | {"trees": TREES[trees]}


def fit(inputs: Array, labels: Array, parameters: dict[str, Any]) -> Any:
    fixed = {"objective": "binary", "num_threads": 1, "deterministic": True, "force_col_wise": True, "verbosity": -1}
    tuned = {name: parameters[name] for name in GRID}
    data = lightgbm().Dataset(inputs, labels, feature_name=list(SIX))
    return lightgbm().train(fixed | tuned, data, parameters["trees"], keep_training_booster=True)
