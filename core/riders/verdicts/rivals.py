"""LightGBM beside its rivals and two rules (the paper's Table 3), and what each indicator contributes."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from ...base.arrays import UNKNOWN, Array
from ...base.job import Job
from ...base.messages import say
from ...model.dataset import Dataset
from ...model.table import Table, headings
from ..indicators import INDICATOR_LABELS, SIX
from . import scoring
from .judge import Judge
from .scoring import SCORE_HEADINGS
from .training import Split, fit, split_responses, tune

DAYS_A_MONTH, WORKING_DAYS_A_MONTH = 10, 22
SHUFFLES = 20


def compare_classifiers(responses: pd.DataFrame, dataset: Dataset, job: Job) -> list[Table]:
    """Return a table of scores for LightGBM, its rivals and two rules, and one of what each indicator contributes.

    All classifiers are tuned on the same folds by the same loss, and scored on the same test responses.
    """
    split = split_responses(responses, dataset.settings.seed)
    inputs, labels = split.rows(test=True)
    with job.stage(None, 0.1):
        chosen = tune(split, job)
    booster = fit(*split.rows(test=False), chosen)
    found = {"LightGBM": (booster.predict(inputs, num_threads=1), chosen)}
    rivals = _rivals(split)
    with job.stage(None, 1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        found |= zip(rivals, job.map(lambda rival: _tuned(*rival, split, job), rivals.values()), strict=True)
    entries = {name: (probability >= 0.5, probability, parameters) for name, (probability, parameters) in found.items()}

    tested = {name: column.to_numpy() for name, column in responses[split.is_test & split.passed].items()}
    rule = Judge.of(dataset).by_rule(tested | {"card_type": np.full(len(labels), UNKNOWN)})
    entries[say("Our rule")] = (
        rule == 1,
        tested["commuting_days"],
        {"commute_percent": dataset.settings.commute_percent},
    )
    often = tested["n_day"] * WORKING_DAYS_A_MONTH >= DAYS_A_MONTH * dataset.working_days
    entries[say("Ten days a month")] = often, tested["n_day"], {}

    # One set of resamples for all, so that a gap between two is judged on the same responses.
    weights = scoring.resamples(len(labels), split.seed)
    benchmark = scoring.f1(labels, entries["LightGBM"][0], weights)
    rows = [
        {
            "classifier": name,
            **scoring.scores(labels, verdicts, ranking, split.seed),
            **scoring.with_interval("f1_gap", scoring.f1(labels, verdicts, weights) - benchmark),
            "parameters": ", ".join(f"{key.split('__')[-1]} {value}" for key, value in parameters.items()),
        }
        for name, (verdicts, ranking, parameters) in entries.items()
    ]
    note = say(
        "Scored on {count:,} responses that none was trained on, with 95% intervals. Where the interval of a "
        "gap holds 0, this survey cannot tell that method from LightGBM.",
        count=len(labels),
    )
    return [
        Table("classifiers", "Classifiers compared", pd.DataFrame(rows), note, headings=SCORE_HEADINGS),
        _contributions(booster, inputs, labels, split.seed),
    ]


def _rivals(split: Split) -> dict[str, tuple[Any, dict[str, list[Any]]]]:
    most_neighbours = min(len(fitting) for fitting, _ in split.folds())
    return {
        say("K nearest neighbours"): (
            # Its brute-force way searches for BLAS libraries, which can deadlock beside the other rivals.
            KNeighborsClassifier(algorithm="kd_tree"),
            {"n_neighbors": [k for k in (5, 11, 21, 41, 81) if k <= most_neighbours]},
        ),
        say("Support vector machine"): (
            CalibratedClassifierCV(SVC(), cv=3),
            {"estimator__C": [0.1, 1, 10], "estimator__gamma": [0.03, 0.15, 0.7]},
        ),
        say("Decision tree"): (
            DecisionTreeClassifier(random_state=split.seed),
            {"max_depth": [2, 3, 5, 8], "min_samples_leaf": [5, 15, 40]},
        ),
        say("Neural network"): (
            MLPClassifier(solver="lbfgs", max_iter=200, random_state=split.seed),
            {"hidden_layer_sizes": [4, 16], "alpha": [0.1, 1, 10]},
        ),
        say("Naive Bayes"): (GaussianNB(), {"var_smoothing": [1e-9, 1e-2, 0.1, 1, 3]}),
    }


def _tuned(model: Any, grid: dict[str, list[Any]], split: Split, job: Job) -> tuple[Array, dict[str, Any]]:
    def log_likelihood(fitted: Any, inputs: Array, labels: Array) -> float:
        job.check()
        return float(np.log(np.maximum(fitted.predict_proba(inputs)[np.arange(len(labels)), labels], 1e-3)).mean())

    steps = Pipeline([("scale", StandardScaler()), ("model", model)])
    grid = {f"model__{name}": values for name, values in grid.items()}
    search = GridSearchCV(steps, grid, scoring=log_likelihood, cv=split.folds(), error_score="raise")
    search.fit(*split.rows(test=False))
    return search.predict_proba(split.rows(test=True)[0])[:, 1], search.best_params_


def _contributions(booster: Any, inputs: Array, labels: Array, seed: int) -> Table:
    def f1(rows: Array) -> float:
        return float(scoring.f1(labels, booster.predict(rows, num_threads=1) >= 0.5, np.ones(len(labels))))

    def shuffled(column: int) -> Array:
        rows = inputs.copy()
        rows[:, column] = rng.permutation(rows[:, column])
        return rows

    rng = np.random.default_rng(seed)
    gain = booster.feature_importance("gain")
    losses = [f1(inputs) - np.mean([f1(shuffled(column)) for _ in range(SHUFFLES)]) for column in range(len(SIX))]
    gain_share = gain / max(gain.sum(), 1e-12)
    rows = pd.DataFrame({"indicator": INDICATOR_LABELS.values(), "gain_share": gain_share, "f1_loss": losses})
    note = say("The indicators overlap, so one that LightGBM hardly uses may only be repeating another.")
    own = headings(gain_share="Share of LightGBM's gain", f1_loss="F1 lost when shuffled")
    return Table("contributions", "What each indicator contributes", rows.round(4), note, headings=own)
