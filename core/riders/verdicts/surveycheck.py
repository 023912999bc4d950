"""Join a survey to the cards, and set aside what the records contradict (the paper's section 3.2).

No test here looks at whether a respondent says that they commute.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...base.arrays import UNKNOWN, Array
from ...base.errors import InputError
from ...base.job import Job
from ...base.messages import say
from ...base.partitions import Columns, Parts, concatenate, take
from ...ingest.records.cardids import LONG_ID
from ...ingest.stops.stopfields import loose
from ...ingest.survey import TIMES
from ...model.calendar import working_week
from ...model.dataset import Dataset
from ...model.table import Table, clock
from ..indicators import SIX, whole_period_indicators
from .judge import RULE_COLUMNS, is_excluded

DAYS_APART = 2.5
TRIPS_APART, TRIPS_FACTOR = 6, 2
STATION_APART_METRES = 2000
STATION_AGREES_METRES = 1000
MINUTES_APART = 120
# With fewer days than this the records show no habit that an answer could contradict.
HABIT_DAYS = 8

UNUSABLE = {
    "no_card_id": say("No card id"),
    "no_answer": say("No yes or no to the commuting question"),
    "conflicting_answers": say("The same card answered both yes and no"),
    "repeated": say("A further response from the same card"),
    "unknown_card": say("The card has no journey on a working day"),
    "excluded_type": say("The card's type is excluded"),
}
CONTRADICTIONS = {
    "days": say("Days a week contradict the records"),
    "trips": say("Trips a week contradict the records"),
    "stations": say("A named station is far from where the card travels"),
    "times": say("Departure times contradict the records"),
}


@dataclass(frozen=True)
class CheckedSurvey:
    """A survey joined to the cards.

    `responses` has the answers, each card's indicators, and `set_aside`, which is the reason to omit a response, or
    empty.
    """

    responses: pd.DataFrame
    facts: dict[str, Any]

    def private_table(self) -> Table:
        """Return the responses with their cards' indicators (the paper's Table 2). It can be read back as a survey."""
        rows = self.responses.assign(commuter=self.responses["commuter"].map({1: "yes", 0: "no"}))
        for name in TIMES:
            rows[name] = clock(rows[name].to_numpy())
        rows["set_aside"] = rows["set_aside"].map(UNUSABLE | CONTRADICTIONS)
        return Table("survey", "Responses and their cards' indicators", rows.round(4))

    def outcomes(self) -> Table:
        """How many responses were kept, and how many set aside for each reason."""
        reasons = UNUSABLE | CONTRADICTIONS
        set_aside = {reasons[reason]: count for reason, count in self.facts["set_aside"].items()}
        counts = {say("Kept"): self.facts["kept"]} | set_aside
        found = [
            say(
                "the {place} found is within 1 km of the stated station for {share:.0%} of {compared:,}",
                place=place,
                share=agreement["share"],
                compared=agreement["compared"],
            )
            for end, place in (("home", say("home")), ("work", say("workplace")))
            if (agreement := self.facts.get(f"{end}_agreement"))
        ]
        note = say("Too few responses name a station to check homes by.")
        if found:
            note = say("Among respondents who commute, {found:and}.", found=found)
        rows = pd.DataFrame({"outcome": list(counts), "responses": list(counts.values())})
        return Table("survey_check", "The survey against the records", rows, note)

    def usable(self) -> pd.DataFrame:
        """Responses that can be learnt from, with `contradicted` marking those that fail the check."""
        rows = self.responses[~self.responses["set_aside"].isin(UNUSABLE)].sort_values("card_id")
        return rows.assign(contradicted=rows["set_aside"] != "").reset_index(drop=True)


def check_survey(survey: pd.DataFrame, cards: Parts[Columns], dataset: Dataset, job: Job) -> CheckedSurvey:
    typed = survey["card_id"].drop_duplicates()
    padded = {"0" * zeros + card_id: card_id for card_id in typed[typed.str.isdigit()] for zeros in range(1, 13)}
    long_ids = typed[typed.str.len() >= LONG_ID]
    ids = pd.Index([*typed, *padded, *long_ids.str.lower(), *long_ids.str.upper()], dtype=object).unique()
    surveyed = cards.then(lambda part: take(part, np.flatnonzero(ids.get_indexer(part["card_id"]) >= 0)))
    found = concatenate(surveyed.collect(job))
    known = set(found["card_id"])
    for respelled in (survey["card_id"].str.lower(), survey["card_id"].str.upper()):
        is_meant = ~survey["card_id"].isin(known) & respelled.isin(known) & survey["card_id"].isin(long_ids)
        survey = survey.assign(card_id=survey["card_id"].mask(is_meant, respelled))
    if shortened := {padded[card_id] for card_id in known.intersection(padded) - set(typed)} - known:
        raise InputError(
            f"{len(shortened):,} of the survey's card ids are in the records only with leading zeros, which a spreadsheet "
            "drops. Put the zeros back, in a column formatted as text."
        )
    if not len(found["card_id"]):
        raise InputError(
            f"None of the survey's {len(survey):,} card ids is in the records. Check that both write ids alike: "
            "a spreadsheet drops leading zeros, and an export may have masked them."
        )
    row = pd.Index(found["card_id"]).get_indexer(survey["card_id"])
    card = take(found | whole_period_indicators(found, dataset.working_days), row)
    stated = {end: _stops_named(survey[f"{end}_station"], dataset) for end in ("home", "work")}
    answered = survey[survey["commuter"].notna()].sort_values(list(survey.columns))
    reasons = {
        "no_card_id": survey["card_id"] == "",
        "no_answer": survey["commuter"].isna(),
        "conflicting_answers": survey.groupby("card_id")["commuter"].transform("nunique") > 1,
        "repeated": answered["card_id"].duplicated().reindex(survey.index, fill_value=False),
        "unknown_card": row == UNKNOWN,
        "excluded_type": is_excluded(card, dataset),
    }
    is_usable = ~np.any(list(reasons.values()), axis=0)
    if dataset.settings.check_survey:
        reasons |= _contradictions(survey, card, stated, dataset)
    responses = survey.assign(**{name: np.where(row == UNKNOWN, np.nan, card[name]) for name in (*SIX, *RULE_COLUMNS)})
    responses["set_aside"] = np.select([np.asarray(test, bool) for test in reasons.values()], list(reasons), "")
    counts = responses["set_aside"].value_counts()
    set_aside = {reason: int(counts[reason]) for reason in reasons if reason in counts}
    facts: dict[str, Any] = {"responses": len(responses), "kept": int(counts.get("", 0)), "set_aside": set_aside}
    for end, stop in stated.items():
        # Measured before the check, which would otherwise remove the very disagreements counted here.
        metres = dataset.stops.metres(stop, card[f"{end}_stop"])[is_usable & (survey["commuter"] == 1)]
        if (compared := int(np.isfinite(metres).sum())) >= dataset.settings.min_cards:
            share = float(np.sum(metres <= STATION_AGREES_METRES) / compared)
            facts[f"{end}_agreement"] = {"compared": compared, "share": share}
    if counts.get("unknown_card", 0) > 0.2 * len(responses):
        job.note(
            "{unknown_card:,} of the survey's {count:,} cards have no journey on a working day. Check that the survey "
            "and the records are of the same period and the same kind of card.",
            unknown_card=counts["unknown_card"],
            count=len(responses),
        )
    return CheckedSurvey(responses, facts)


def _contradictions(survey: pd.DataFrame, card: Columns, stated: dict[str, Array], dataset: Dataset) -> dict[str, Any]:
    week = working_week(dataset.settings)
    days, trips = (card[name] * week / dataset.working_days for name in ("n_day", "n_trip"))
    # Stated days may include the weekend, so up to that many more are no contradiction.
    said_days, said_trips = survey["days_per_week"].to_numpy(), survey["trips_per_week"].to_numpy()
    fewer, more = np.minimum(said_trips, trips), np.maximum(said_trips, trips)
    has_habit = card["n_day"] >= HABIT_DAYS

    def far(stop: Array) -> Array:
        metres = np.fmin(*(dataset.stops.metres(stop, card[end]) for end in ("home_stop", "work_stop")))
        return metres > STATION_APART_METRES

    def minutes_off(said: Array, end: str) -> Array:
        return np.abs((said - card[f"{end}_departure"] + 720) % 1440 - 720) - card[f"{end}_spread"]

    def off(said: Array) -> Array:
        # Either end of the day will do, since a night worker's first trip is our last.
        return np.minimum(minutes_off(said, "first"), minutes_off(said, "last")) > MINUTES_APART

    return {
        "days": np.abs(np.minimum(said_days, week) - days) > DAYS_APART,
        "trips": (more - fewer > TRIPS_APART) & (more > TRIPS_FACTOR * fewer),
        "stations": has_habit & far(stated["home"]),
        "times": has_habit & off(survey["first_departure"].to_numpy()) & off(survey["last_departure"].to_numpy()),
    }


def _stops_named(typed: pd.Series, dataset: Dataset) -> Array:
    """Return the stop that each typed id or name means, or -1 if it is unknown or fits several stop groups."""
    if (typed == "").all():
        return np.full(len(typed), UNKNOWN)
    stops = dataset.stops
    placed = np.flatnonzero(stops.is_placed)
    by_id = pd.Series(placed, stops.stop_id[placed])
    names = pd.DataFrame({"name": list(map(loose, stops.name[placed])), "group": stops.group[placed]}).drop_duplicates()
    by_name = names.drop_duplicates("name", keep=False).set_index("name")["group"]
    return typed.map(by_id).fillna(typed.map(loose).map(by_name)).fillna(UNKNOWN).to_numpy(int)
