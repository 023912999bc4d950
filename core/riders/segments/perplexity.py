"""How well a model of the segments predicts departures that it has not seen."""

import math


def perplexity(log_likelihood: float, words: float) -> float:
    """perplexity = exp(-log p(w) / number of words), which the paper's section 4.3 uses to choose the number of segments.

    The likelihood cannot be computed, so its lower bound stands for it: the paper's equation 12. A model that takes each
    of 24 hours as equally likely is as perplexed as by a choice among 24:

    >>> round(perplexity(log_likelihood=100 * math.log(1 / 24), words=100), 6)
    24.0
    """
    return math.exp(-log_likelihood / words)
