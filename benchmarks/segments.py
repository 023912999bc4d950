"""Fitting and assigning 100,000 commuters to six segments, against scikit-learn's LDA. Needs --legs 13 or more."""

import time
from pathlib import Path

import numpy as np
from sklearn.decomposition import LatentDirichletAllocation

from ..core.base.job import Job
from ..core.base.partitions import take
from ..core.model import steptables
from ..core.model.settings import Settings
from ..core.riders.commuters import Commuters, gather_commuters
from ..core.riders.segments.documents import Documents
from ..core.riders.segments.lda import DenseLDA
from ..core.riders.segments.segmentation import segment_commuters
from .inputs import city_inputs
from .measuring import Measured, algorithm, show

COMMUTERS, HELD_OUT, SEGMENTS = 100_000, 20_000, 6


def run(city: Path, work: Path, repeats: int) -> None:
    algorithm("analyse", **city_inputs(city), OUTPUT=work / "result")
    job = Job(work)
    everyone = gather_commuters(
        steptables.open_table(work / "result" / steptables.CARDS, "commuters").cards(job), 0, job
    )
    chosen = Commuters(
        take(everyone.columns, np.arange(COMMUTERS)), np.arange(COMMUTERS), [COMMUTERS], everyone.departures
    )
    counts = Documents.of_commuters(everyone).take(slice(COMMUTERS + HELD_OUT)).counts()
    ours, theirs = [], []
    for seed in range(repeats):
        began = time.perf_counter()
        topics = [segment_commuters(chosen, Settings(segments=SEGMENTS, seed=seed), job).topics]
        between = time.perf_counter()
        rival = LatentDirichletAllocation(SEGMENTS, random_state=seed, n_jobs=job.threads)
        rival.fit_transform(counts[:COMMUTERS])
        ours.append(Measured(between - began, 0, ""))
        theirs.append(Measured(time.perf_counter() - between, 0, ""))
        held_out = counts[COMMUTERS:]
        bounds = (
            DenseLDA(SEGMENTS, components_=one).document_bound(held_out)[0] for one in (*topics, rival.components_)
        )
        print("Held-out perplexity, ours and theirs:", *(f"{np.exp(-bound / held_out.sum()):.2f}" for bound in bounds))
    show("ours, with its check of stability", ours)
    show("scikit-learn", theirs, ours, "ours")
