"""The user's timetable or layer of lines, and the network that a single algorithm works on."""

from pathlib import Path

from ...core.base.errors import InputError
from ...core.base.job import Job
from ...core.base.partitions import Parts
from ...core.ingest.positions import TIDES_TABLES, PositionSource
from ...core.ingest.records.formats import format_path
from ...core.ingest.text.files import find_records
from ...core.model.legs import Cards, Legs
from ...core.model.network import RECORDS, Network
from ...core.model.networkfile import NETWORK, load_network
from ...core.model.steptables import StepTable
from ...core.network.choosing import LEGS_FOR_NAMES, FeedSource, derived_network, implied_by, sample_of
from ...core.network.derived.fromlayer import LineLayer
from ...core.network.feeds.files import feed_files
from ...core.reuse import Source
from ..framework.call import Call
from . import land, reading


def source(call: Call) -> Source:
    """Read the stops, the timetable and the records. Call this last, so that no other input is taken for records."""
    stops, timetable = reading.stops(call), feeds(call)
    if timetable:
        stops = stops or timetable.stops()
    elif stops and not call.is_given("LINES"):
        timetable = implied_by(stops, call.value("STOPS_DATUM", "EnumString"))
    positions = _positions(call)
    if positions and not stops:
        raise InputError(
            "VEHICLES needs the stops at which they call. Give a GTFS feed as TIMETABLE, or the stops as STOPS."
        )
    return Source(*reading.records(call), stops, land.refuse_swapped, timetable, positions)


def _positions(call: Call) -> PositionSource | None:
    if not call.is_given("VEHICLES"):
        return None
    name = call.value("VEHICLES_FORMAT", "File") if call.is_given("VEHICLES_FORMAT") else ""
    call.inputs += [("vehicles_format", format_path(name))] if name else []
    try:
        paths = find_records(call.value("VEHICLES", "FileList"), call.input_paths())
    except InputError as error:
        raise InputError(str(error).replace("No records were", "VEHICLES was not")) from None
    # A TIDES export may be given whole, both here and as the records.
    own = [path for path in paths if path.name.lower().startswith(TIDES_TABLES)] or paths
    call.inputs += [
        ("vehicles", path) for path in own if path.suffix.lower() != ".zip" or not _is_among_records(path, call)
    ]
    return PositionSource(own, name)


def _is_among_records(path: Path, call: Call) -> bool:
    return path in find_records(call.value("RECORDS", "FileList"))


def feeds(call: Call) -> FeedSource | None:
    if not call.is_given("TIMETABLE"):
        return None
    if call.is_given("LINES"):
        raise InputError("Both TIMETABLE and LINES were given. Give the timetable alone: it has the lines too.")
    found = []
    for path in dict.fromkeys(Path(entry).expanduser().absolute() for entry in call.value("TIMETABLE", "FileList")):
        if not path.exists():
            raise InputError(f"TIMETABLE was not found: {path}. Check the path.")
        found.append(feed_files(path, reading.encoding(call)))
        call.inputs += [("timetable", own) for own in found[-1].paths]
    return FeedSource(found, call.value("TIMETABLE_DATUM", "EnumString"))


def line_layer(call: Call) -> LineLayer | None:
    return LineLayer(reading.features(call, "LINES"), call.text("LINES_ID_FIELD")) if call.is_given("LINES") else None


def timetable_of(call: Call, table: StepTable, legs: Parts[tuple[Cards, Legs]], job: Job) -> Network | None:
    """Return the network of TIMETABLE for the days and lines of a step table, if it is given."""
    if not (given := feeds(call)) or not (timetable := given.read(None, job)):
        return None
    with job.stage(None, 0.1):
        return timetable.network(table.dataset, sample_of(legs, table.dataset, LEGS_FOR_NAMES, job), job)


def network_of(call: Call, cards: StepTable, legs: Parts[tuple[Cards, Legs]], job: Job) -> Network | None:
    """Return the network that the user gives, or else the one that the cards' result keeps, or else the records' own.

    Without any, the run is refused, unless SKIP_WITHOUT_NETWORK is on.
    """
    if network := timetable_of(call, cards, legs, job):
        return network
    layer, kept = line_layer(call), cards.path.parent.parent / NETWORK
    if cards.is_in_result and not layer:
        if not kept.exists():
            _lacks_network(
                call,
                f'The result in {kept.parent.parent} keeps no network. Run "Analyse commuters" into that folder again '
                "with TIMETABLE or LINES, or give one of those here.",
            )
            return None
        # Lines that came from the records are worked out anew, since their stops depend on MIN_CARDS.
        if (network := load_network(kept)).source != RECORDS:
            return network
    with job.stage(None, 0.2):
        if network := derived_network(layer, legs, cards.dataset, job):
            return network
    _lacks_network(
        call, "The records do not show any line's order of stops. Give a GTFS feed as TIMETABLE, or a layer as LINES."
    )
    return None


def _lacks_network(call: Call, why: str) -> None:
    if not call.value("SKIP_WITHOUT_NETWORK", "Bool"):
        raise InputError(why)
    call.feedback.pushWarning(f"No loads were written. {why}")
