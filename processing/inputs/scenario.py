"""A scenario from an algorithm's parameters, and the feeds that it names."""

from pathlib import Path

from ...core.analyses.scenario import changes, defaults
from ...core.analyses.scenario.applying import Changed, apply
from ...core.analyses.scenario.changes import NewLine, Scenario
from ...core.analyses.scenario.changesfile import load_scenario
from ...core.analyses.scenario.drawnlines import drawn_lines
from ...core.analyses.scenario.opening import TimedResult
from ...core.base.errors import InputError
from ...core.base.job import Job
from ...core.network.feeds.files import FeedFiles, feed_files
from ...core.network.feeds.reading import read_feed
from ..framework.call import Call
from . import reading


def saved_scenario(call: Call) -> Scenario:
    return load_scenario(call.path("SCENARIO")) if call.is_given("SCENARIO") else Scenario()


def given_scenario(call: Call) -> Scenario:
    """Return the changes of the file in SCENARIO, together with those of the other parameters."""
    feeds = call.value("NEW_TIMETABLE", "FileList") if call.is_given("NEW_TIMETABLE") else []
    typed = Scenario(
        name=call.text("NAME").strip(),
        new_timetable=tuple(dict.fromkeys(str(Path(entry).expanduser().absolute()) for entry in feeds)),
        new_timetable_datum=call.value("NEW_TIMETABLE_DATUM", "EnumString"),
        new_timetable_date=call.text("NEW_TIMETABLE_DATE"),
        speeds=changes.typed_speeds(call.text("SPEEDS")),
        headways=changes.typed_headways(call.text("HEADWAYS")),
        remove_lines=changes.typed_removals(call.text("REMOVE_LINES")),
        close_stops=tuple(changes.typed_items(call.text("CLOSE_STOPS"))),
        new_lines=_new_lines(call),
    )
    return saved_scenario(call).plus(typed)


def feeds_of(call: Call, scenario: Scenario) -> list[FeedFiles]:
    """Find the scenario's feeds, and record them as inputs."""
    for path in (Path(own) for own in scenario.new_timetable):
        if not path.exists():
            raise InputError(
                f"The new timetable was not found: {path}. Check the path, give it as NEW_TIMETABLE, or put it beside "
                "the scenario's file."
            )
    feeds = [feed_files(Path(path), reading.encoding(call)) for path in scenario.new_timetable]
    call.inputs += [("new_timetable", path) for feed in feeds for path in feed.paths]
    return feeds


def changed_day(scenario: Scenario, feeds: list[FeedFiles], result: TimedResult, job: Job) -> Changed:
    with job.stage("Reading the new timetable" if feeds else None, 0.1 * bool(feeds)):
        return apply(scenario, [read_feed(files, job, scenario.new_timetable_datum) for files in feeds], result, job)


def _new_lines(call: Call) -> tuple[NewLine, ...]:
    if not call.is_given("NEW_LINES"):
        return ()
    return drawn_lines(
        reading.features(call, "NEW_LINES"),
        kmh=call.value("NEW_KMH", "Double"),
        headway=call.value("NEW_HEADWAY", "Double"),
        hours=call.text("NEW_HOURS") or defaults.HOURS.default,
    )
