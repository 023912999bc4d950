"""Public tables on who commutes, and on the survey behind that."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..base.arrays import UNKNOWN, Array
from ..model.dataset import Dataset
from ..model.table import Table
from ..riders.indicators import SIX
from ..riders.verdicts.judge import FREQUENT_PERCENT, RIDER_CLASSES
from ..riders.verdicts.surveycheck import CONTRADICTIONS, UNUSABLE, CheckedSurvey
from .withholding import everyone

VERDICT_NAMES = {1: "Commuters", 0: "Other riders", UNKNOWN: "Undetermined"}


def riders_table(sums: pd.DataFrame, min_cards: int, survey: CheckedSurvey | None = None) -> Table:
    """The paper's Table 4, from `count_riders`. A survey adds how its respondents differ from all cards."""
    groups = sums.rename(VERDICT_NAMES)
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


def other_rider_tables(sums: pd.DataFrame, dataset: Dataset) -> list[Table]:
    """From `count_riders`: every card's class, and how many days a week those with a workplace go there."""
    total, min_cards = sums.sum(), dataset.settings.min_cards

    def published(cards: Array) -> Array:
        cells = np.flatnonzero(cards)
        shown = everyone(cards[cells], min_cards).divide(cells, len(cards), zeros=True).shown
        return np.where(shown, cards, np.nan)

    cards, journeys = (
        total[[f"{what}_{name}" for name in RIDER_CLASSES]].to_numpy(int) for what in ("cards", "journeys")
    )
    classes = pd.DataFrame({"rider_class": RIDER_CLASSES.values(), "cards": pd.array(published(cards), "Int64")})
    classes["share_of_cards"] = (published(cards) / cards.sum()).round(4)
    classes["share_of_journeys"] = np.where(classes["cards"].isna(), np.nan, journeys / journeys.sum()).round(4)
    note = f"On working days. Frequent riders travel on {FREQUENT_PERCENT}% of them or more."

    cards = total.filter(regex=r"^days_\d").to_numpy(int)
    days = pd.DataFrame({"days_a_week": np.arange(1, len(cards) + 1), "cards": pd.array(published(cards), "Int64")})
    days["share"] = (published(cards) / max(cards.sum(), 1)).round(4)
    return [
        Table(
            "rider_classes", "All riders by class", classes[classes["cards"].fillna(1) > 0].reset_index(drop=True), note
        ),
        Table(
            "days_a_week",
            "Days a week at the workplace",
            days,
            "Commuters and part-week workers, leave and illness included. "
            "Shifts at weekends count, and the last row holds any more days.",
        ),
    ]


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
