"""Public tables on who commutes, and on the survey behind that."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..engine.runs import UNKNOWN
from ..tables import Table
from .indicators import SIX
from .surveycheck import CONTRADICTIONS, UNUSABLE, CheckedSurvey

VERDICTS = {1: "Commuters", 0: "Other riders", UNKNOWN: "Undetermined"}


def riders_table(sums: pd.DataFrame, min_cards: int, survey: CheckedSurvey | None = None) -> Table:
    """The paper's Table 4, from `count_riders`. A survey adds how its respondents differ from all cards."""
    groups = sums.rename(VERDICTS)
    too_few = groups["cards"].between(1, min_cards - 1).any()
    groups = groups[groups["cards"] > 0]
    # The means of all cards, less the others', would give a small group's.
    groups = groups if too_few else pd.concat([groups, sums.sum().to_frame("All cards").T])
    means = (
        groups[list(SIX)]
        .div(groups["cards"], axis=0)
        .assign(e_place=groups["e_place"] / groups["placed"].clip(lower=1))
    )
    means.loc[groups["placed"] < min_cards, "e_place"] = np.nan
    means.loc[groups["cards"] < min_cards] = np.nan
    means.insert(0, "cards", groups["cards"])
    note = "Means for each card, on working days."
    if survey:
        usable = survey.usable()
        usable = usable[~usable["contradicted"]]
        means.loc["Survey respondents"] = {"cards": len(usable), **usable[list(SIX)].mean()}
        usual = sums["n_day"].sum() / sums["cards"].sum()
        note += (
            f" Respondents travel on {usable['n_day'].mean():.1f} days, and all cards on {usual:.1f}. "
            "A survey taken at stations meets frequent riders most, so its scores speak of them above all."
        )
    rows = means.astype(float).round(3).astype({"cards": int}).rename_axis("group").reset_index()
    return Table("riders", "Commuters beside other riders", rows, note)


def survey_table(survey: CheckedSurvey) -> Table:
    reasons = UNUSABLE | CONTRADICTIONS
    counts = {"Kept": survey.facts["kept"]} | {
        reasons[reason]: count for reason, count in survey.facts["set_aside"].items()
    }
    rows = pd.DataFrame({"outcome": list(counts), "responses": list(counts.values())})
    return Table("survey_check", "The survey against the records", rows, agreement_sentence(survey))


def agreement_sentence(survey: CheckedSurvey) -> str:
    found = [
        f"the {place} found is within 1 km of the stated station for {agreement['share']:.0%} of {agreement['compared']:,}"
        for end, place in (("home", "home"), ("work", "workplace"))
        if (agreement := survey.facts.get(f"{end}_agreement"))
    ]
    return (
        f"Among respondents who commute, {', and '.join(found)}."
        if found
        else "Too few responses name a station to check homes by."
    )
