"""Settle the working days once the legs are clean, and say what was left out and why."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ...base.arrays import Array
from ...base.job import Job
from ...base.messages import Message, say
from ...model.calendar import HOLIDAY, WEEKEND, WORKING, iso, some_dates
from ...model.dataset import Dataset
from ...model.legs import Legs
from ..calendarrules import CalendarRules, day_table
from . import gaps
from .activity import Activity
from .continuity import CHANGING_IDS, NEW_CARD_IDS, SAMPLED_ROWS, check_continuity

# A smaller share of the boardings, missing on some days, is allowed for without a word.
NOTABLE_GAP = 0.002
_LEFT_OUT: dict[str, partial[Message]] = {
    gaps.LIKE_HOLIDAY: partial(
        say,
        "Riding looks like a holiday's on these working days, so they were left out: {dates}. To keep one, "
        "add it to MAKEUP_DAYS.",
    ),
    gaps.INCOMPLETE: partial(
        say,
        "A tenth or more of the usual lines, stops, modes or hours has no records on these working days, so "
        "they were left out: {dates}. Check that the export is whole, and that the stops have the ids of all "
        "days.",
    ),
    gaps.FEW_BOARDINGS: partial(
        say,
        "These working days have far fewer boardings than usual, so they were left out: {dates}. Check that "
        "the export is whole. To keep one, add it to MAKEUP_DAYS.",
    ),
}
_FAULTS = {
    CHANGING_IDS: say(
        "Next to no card is seen for more than a few days, so the ids seem to change from day to day or week "
        "to week. Ask for an export in which a card keeps one id all month."
    ),
    SAMPLED_ROWS: say(
        "Even the most regular cards are seen going out and coming back on half of their days or fewer, so "
        "the records seem to be a sample of rows. That hides most commuters. Ask for all rows, or for a "
        "sample of cards with all of theirs."
    ),
}


def settle_coverage(dataset: Dataset, days: pd.DataFrame, activity: Activity, sample: Legs, job: Job) -> Dataset:
    """Return the dataset with its final working days and its gaps, and note what was left out.

    `days` comes from `CalendarRules.choose`, and `sample` holds the legs of some whole cards.
    """
    days, fault, found = days.copy(), "", []
    counted = days.index.isin(activity.days) & (days.index >= dataset.calendar.first_day)
    counted &= days.index <= dataset.calendar.last_day
    days.loc[counted, "boardings"] = activity.totals(days.index[counted].to_numpy())

    def having(*statuses: str) -> Array:
        return days.index[counted & days["status"].isin(statuses)].to_numpy()

    if dataset.settings.check_records and not dataset.facts.get("days_present"):
        rules = CalendarRules.of(dataset.settings)
        if len(worked := gaps.worked_weekend_days(activity, having(WORKING), having(WEEKEND))):
            days.loc[worked, "status"] = WORKING
            job.note(
                "Riding looks like a working day's on these weekend days, so they count as such: {dates}. To undo that, "
                "add them to HOLIDAYS.",
                dates=some_dates(worked),
            )
        possible = np.array(rules.country_days(days.index.to_numpy()).possible, int)
        odd_days = gaps.odd_days(activity, having(WORKING), possible, dataset.settings.min_working_days)
        for status, odd in odd_days.items():
            if len(odd := np.setdiff1d(odd, rules.makeup_days)):
                days.loc[odd, "status"] = status
                job.note(_LEFT_OUT[status](dates=some_dates(odd)))

        continuity = check_continuity(sample, having(WORKING), dataset)
        if len(others := np.setdiff1d(having(WORKING), continuity.days)):
            days.loc[others, "status"] = continuity.status
            ids = (
                say("Card ids") if continuity.status == NEW_CARD_IDS else say("The ids of the stops, or of the cards,")
            )
            job.note(
                "{ids} were issued anew within the period, so no card can be followed through it. Only the longest "
                "unbroken stretch was analysed: {count} working days from {first} to {last}. Ask for an export with one "
                "set of ids.",
                ids=ids,
                count=len(continuity.days),
                first=iso(continuity.days[0]),
                last=iso(continuity.days[-1]),
            )
        fault, found = continuity.fault, gaps.find_gaps(activity, having(WORKING), sample, dataset.settings)

    if len(quiet := gaps.quiet_mornings(activity, having(WORKING))) and not dataset.facts.get("days_present"):
        job.note(
            "Riding looks like a holiday's on these working days: {dates}. If they were holidays, add them to "
            "HOLIDAYS, with the right year. If they come every week, check WEEKEND.",
            dates=some_dates(quiet),
        )
    rest_days = _beside_working_days(having(WEEKEND, HOLIDAY, gaps.LIKE_HOLIDAY), days[counted])
    calendar = replace(dataset.calendar, working_days=having(WORKING).tolist(), rest_days=rest_days.tolist())
    facts = dataset.facts | {"days": day_table(days), "fault": fault}
    dataset = replace(dataset, calendar=calendar, gaps=found, facts=facts)
    _note_gaps(dataset, int(activity.totals(having(WORKING)).sum()), job)
    return dataset


def fault_of(dataset: Dataset) -> str:
    """Say why cards cannot be followed through the period, if they cannot. Legs and journeys can still be made."""
    fault = dataset.facts.get("fault")
    return say("{faults} If the records are whole, switch off CHECK_RECORDS.", faults=_FAULTS[fault]) if fault else ""


def _beside_working_days(rest_days: Array, days: pd.DataFrame) -> Array:
    """The days off that follow a working day which is analysed, or that open the period."""
    others = days[~days.index.isin(rest_days)]
    if others.empty:
        return rest_days[:0]
    before = np.maximum(np.searchsorted(others.index, rest_days) - 1, 0)
    return rest_days[others["status"].to_numpy()[before] == WORKING]


def _note_gaps(dataset: Dataset, boardings: int, job: Job) -> None:
    for kind, plural, names in (("route", say("Lines"), dataset.routes), ("stop", say("Stops"), dataset.stops.name)):
        own = [gap for gap in dataset.gaps if gap.kind == kind and not gap.is_replaced]
        if sum(gap.boardings for gap in own) > NOTABLE_GAP * boardings:
            # A grid cell is not named in the note, since its name would show where somebody boarded.
            example = (
                ""
                if kind == "stop" and dataset.stops.is_cell[own[0].code]
                else say("{names}, ", names=names[own[0].code])
            )
            job.note(
                "{plural} that have no records on some working days: {count:,}, such as {example}on {dates}. They opened, "
                "closed or are missing from the export. Their usual riders were judged on the other days.",
                plural=plural,
                count=len(own),
                example=example,
                dates=some_dates(own[0].days),
            )
