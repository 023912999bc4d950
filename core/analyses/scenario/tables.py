"""A scenario's exact figures, ready for the disclosure gate."""

import json
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, cast

import numpy as np
import pandas as pd

from ...base.arrays import UNKNOWN, Array
from ...base.job import Job
from ...base.messages import say
from ...base.packages import plugin_version
from ...model.calendar import iso
from ...model.facts import Summary
from ...model.fifths import FIFTH_NAMES, load_fifths
from ...model.figures import Cells, Column, Figures, Shapes, count, derived, label, ratio
from ...model.periods import WHOLE_DAY, Periods
from ...model.result import VERSION
from ...model.zones import Zones, zone_labels, zone_shapes, zones_of_stops
from ...network.editing.service import vehicle_hours
from ...network.traveltimes.places import calls_a_day
from ...riders.commuters import TO_HOME, TO_WORK
from ..contract import Answers
from ..places.backdrop import backdrop
from .changesfile import as_document, without_folders
from .effects import LEAST_MINUTES, Effects, Split
from .opening import zones_of_platforms
from .presentation import BY_HEXAGON, CHANGED_LINES, WhatIf
from .realism import timetable_against_cards
from .riders import Sample
from .study import Outcome

WAYS = {say("Both ways"): [TO_WORK, TO_HOME], say("To work"): [TO_WORK], say("Home"): [TO_HOME]}
SIZES = (LEAST_MINUTES, 5, 10, 20, 40)
_OF_ZONES = say("Fifths describe the zones that riders live in, and not the riders themselves.")


def answers_of(outcome: Outcome, job: Job) -> Answers:
    study, dataset = outcome.study, outcome.study.result.dataset
    figures = [*_changes(outcome), backdrop(dataset.stops, dataset.stops.plane.project(study.result.day.shapes))]
    if len(study.commuters["card_id"]):
        figures += [*_of_commuters(outcome), *timetable_against_cards(study)]
    if study.sample and len(study.sample.journeys):
        figures += _of_journeys(outcome, study.sample)
    summary: dict[str, Any] = {
        "version": VERSION,
        "plugin_version": plugin_version(),
        "settings": {
            "min_cards": dataset.settings.min_cards,
            **{name: getattr(dataset.settings, name) for name in ("sample_percent", "language", "country")},
        },
        **{name: total for name, total in dataset.verdicts.items() if name in ("cards", "commuters")},
        "working_dates": [iso(day) for day in dataset.calendar.working_days],
        "timetable_date": iso(study.result.date),
        "changes": as_document(without_folders(outcome.scenario)),
        "vehicle_hours_before": round(vehicle_hours(study.result.day), 2),
        "vehicle_hours": round(sum(step.vehicle_hours for step in outcome.changed.steps), 2),
        "notes": list(job.notes),
    }
    return Answers(cast(Summary, summary), {WhatIf: figures})


def _changes(outcome: Outcome) -> Iterator[Figures]:
    steps, plane = outcome.changed.steps, outcome.study.result.dataset.stops.plane
    titles = np.array([step.title for step in steps], object)
    hours = np.array([step.vehicle_hours for step in steps], float).round(2)
    columns = {"change": label("Change", titles), "vehicle_hours": label("Vehicle hours added a day", hours)}
    note = say("Vehicle hours are those in service, without layovers and runs to the depot.")
    yield Figures("changes", "The changes", columns, note, always=True)
    courses = np.array([step.course for step in steps], object)
    if (has_course := np.array([course is not None for course in courses], bool)).any():
        shapes = Shapes("MultiLineString", plane.crs, plane.project(courses[has_course]))
        yield Figures(
            CHANGED_LINES, "Changed lines", {"change": label("Change", titles[has_course])}, "", True, shapes=shapes
        )
    # The gate's salt covers every cell, and through this one the changes. Otherwise two scenarios with the same public
    # figures would show that nobody at all depends on what sets them apart.
    digest = zlib.crc32(json.dumps(as_document(replace(without_folders(outcome.scenario), name=""))).encode())
    yield Figures("_changes", "", {"digest": count("", Cells(np.zeros(1, int), np.array([digest])))}, always=True)


def _of_commuters(outcome: Outcome) -> Iterator[Figures]:
    study, commuters = outcome.study, outcome.study.commuters
    by_way = [study.effects(study.before.commutes[own], outcome.after.commutes[own]) for own in WAYS.values()]
    note = say(
        "A gain or a loss counts from {least_minutes} minutes, and for both ways it is their sum. Hours take "
        "in every change, on an average working day, by how often each card commutes. Hours that rest on too "
        "few cards are left out.",
        least_minutes=LEAST_MINUTES,
    )
    columns = _stacked([_whole(effects).columns("commuters") for effects in by_way])
    yield Figures(
        "commuter_change", "Commuters, by way", {"way": label("Way", list(WAYS)), **columns}, note, always=True
    )
    yield _sizes(by_way[0])
    note = say("Commuters by the zone of their home stop, on both ways together.")
    yield from _by_zone("zone_change", say("Commuters by home zone"), note, by_way[0], commuters["home_stop"], outcome)
    yield from _by_group("", "commuters", by_way[0], commuters["segment"], commuters["home_stop"], outcome)
    if outcome.without:
        yield _new_lines(outcome)


def _of_journeys(outcome: Outcome, sample: Sample) -> Iterator[Figures]:
    study, journeys = outcome.study, sample.journeys
    per_day, periods = np.full(len(journeys), sample.weight * study.scale), Periods.of(study.result.dataset.settings)
    effects = Effects.of(
        study.before.journeys[None], outcome.after.journeys[None], journeys.card_key, per_day, journeys.card
    )
    by_period = Split(effects, periods.of_half_hour[periods.half_hour(journeys.minute * 60)], len(periods.names))
    columns = {
        "period": label("Period", [WHOLE_DAY, *periods.names]),
        **_stacked([_whole(effects).columns("journeys"), by_period.columns("journeys")]),
    }
    every = round(sample.weight * study.result.dataset.working_days)
    note = say(
        "Journeys of all cards, commutes included, on {average_day}.", average_day=study.result.dataset.average_day
    )
    note += say(" They are scaled up from one in {every:,} of each card's days.", every=every) if every > 1 else ""
    if (unknown := round(1 - len(journeys) / sample.drawn, 2)) > 0:
        note += say(" Left out are the {unknown:.0%} with an unknown end.", unknown=unknown)
    yield Figures("journey_change", "Journeys a day, by period", columns, note, always=True)
    note = say("All riders' journeys a day, by the zone in which they begin.")
    yield from _by_zone("journey_zones", say("Journeys by zone"), note, effects, journeys.origin, outcome)
    yield from _by_group("journey_", "journeys", effects, journeys.segment, journeys.home_stop, outcome)


def _sizes(effects: Effects) -> Figures:
    split = Split(effects, np.maximum(np.searchsorted(SIZES, np.abs(effects.gained), "right") - 1, 0), len(SIZES))
    names = [say("{low} to under {high}", low=low, high=high) for low, high in pairwise(SIZES)] + [
        say("{sizes} or more", sizes=SIZES[-1])
    ]
    columns = {
        "minutes": label("Minutes, both ways together", names),
        "gain": split.number(say("Gain"), effects.gained >= LEAST_MINUTES),
        "lose": split.number(say("Lose"), effects.gained <= -LEAST_MINUTES),
    }
    return Figures("size_of_change", "Commuters by the size of the change", columns, always=True)


def _by_zone(name: str, title: str, note: str, effects: Effects, stop: Array, outcome: Outcome) -> Iterator[Figures]:
    """A zone's own number of riders is not given again. Each scenario would blur it anew, and their mean would be exact."""
    result = outcome.study.result

    def of(name: str, zones: Zones, note: str) -> Figures:
        split = Split(effects, zones_of_stops(zones, result.dataset.stops)[stop], len(zones))
        calls = np.bincount(zones_of_platforms(zones, result.day) + 1, calls_a_day(result.day), len(zones) + 1)[1:]
        columns = zone_labels(zones) | split.columns() | {"calls": label("Vehicles' calls today", calls.astype(int))}
        shown = [own for own, column in columns.items() if column.cells is not None]
        return Figures(name, title, columns, note, (calls > 0) & zones.public, shown, shapes=zone_shapes(zones))

    yield of(name, result.zones, note)
    if hexagons := result.hexagons:
        yield of(
            name + BY_HEXAGON,
            hexagons,
            say("{note} The zones are too small to map, so these are {kind}.", note=note, kind=hexagons.kind),
        )


def _by_group(
    prefix: str, whole: str, effects: Effects, segment: Array, home: Array, outcome: Outcome
) -> Iterator[Figures]:
    result, who = outcome.study.result, say("Journeys") if prefix else say("Commuters")
    if names := result.dataset.segments.get("segment_names", []):
        names = [*names, say("Riders who do not commute")][: len(names) + bool(prefix)]
        split = Split(effects, np.where(segment > 0, segment - 1, len(names) - bool(prefix)), len(names))
        columns = {"segment_name": label("Segment", names), **split.columns(whole)}
        yield Figures(f"{prefix}segment_change", say("{who} by segment", who=who), columns, always=True)
    if fifths := load_fifths(result.folder):
        rows = len(FIFTH_NAMES)
        splits = [Split(effects, np.where(own[home] == UNKNOWN, rows, own[home]), rows) for own in fifths.values()]
        columns = {
            "field": label("Field", np.repeat(np.array(list(fifths), object), rows)),
            "fifth": label("Fifth", list(FIFTH_NAMES) * len(fifths)),
            **_stacked([split.columns(whole) for split in splits]),
        }
        yield Figures(f"{prefix}fifth_change", say("{who} by equity fifth", who=who), columns, _OF_ZONES, always=True)


def _new_lines(outcome: Outcome) -> Figures:
    added, names = outcome.changed.added, outcome.changed.day.platforms.name
    effects = [outcome.study.effects(without, outcome.after.commutes) for without in outcome.without]
    figures = _stacked([_whole(own).columns() for own in effects])

    def per_vehicle_hour(rows: pd.DataFrame) -> Any:
        return ratio(60 * rows["hours_saved"], rows["vehicle_hours"])

    columns = {
        "line": label("Line", [line.name for line in added]),
        "stops": label("Stops", [len(line.route.stations) for line in added]),
        "calls_at": label("Calls at", [" – ".join(names[line.route.stations]) for line in added]),
        "km": label("Length", [round(float(np.ptp(line.route.metres)) / 1000, 1) for line in added], "km"),
        "vehicle_hours": label("Vehicle hours a day", [round(line.vehicle_hours, 2) for line in added]),
        "quicker": replace(
            figures["gain"], heading=replace(figures["gain"].heading, label=say("Commuters who find it quicker"))
        ),
        **{name: own for name, own in figures.items() if name in ("gain_minutes", "find_way") or "hours_saved" in name},
        "minutes_per_vehicle_hour": derived("Minutes saved for each vehicle hour", per_vehicle_hour, 1),
    }
    note = say(
        "Each line is set against the same scenario without it. So two lines that do the same job both score low."
    )
    return Figures("new_lines", "New lines", columns, note, always=True)


def _whole(effects: Effects) -> Split:
    return Split(effects, np.zeros(len(effects.keys), np.int8), 1)


def _stacked(parts: Sequence[dict[str, Column]]) -> dict[str, Column]:
    return {name: column.followed_by([part[name] for part in parts[1:]]) for name, column in parts[0].items()}
