"""How many of the legs are on the network, and which lines and stops it lacks."""

import numpy as np

from ...base.arrays import UNKNOWN, Array, look_up
from ...base.job import Job
from ...base.messages import say
from ...base.totals import Totals
from ...model.figures import Cells, Figures, amount, citywide, label
from ...model.legs import Inference
from ...model.network import LAYER, RECORDS, TIMETABLE
from ...network.placing import Placer
from ..part import Placed

LINE, STOP, NO_PLACE = range(3)
REASONS = {
    TIMETABLE: (say("The timetable lacks this line"), say("The timetable has no stop of the leg's line here")),
    LAYER: (say("The layer lacks this line"), say("The leg's line does not pass here, or where the leg ends")),
    RECORDS: (
        say("The records do not show this line's order of stops"),
        say("Too few cards use this stop of the leg's line"),
    ),
}
NETWORKS = {
    TIMETABLE: say("the timetable"),
    LAYER: say("the layer of lines"),
    RECORDS: say("the lines worked out from the records"),
}
COUNTED = ("legs", "with_recorded_exit", "with_inferred_exit", "shared_out", "without_trip")
# Smaller shares of the legs get no note.
NOTABLE_SHARE = 0.005
# If this share of the legs has no trip, the timetable is not the service that they rode.
UNSERVED_SHARE = 0.2


class Coverage:
    def __init__(self, placer: Placer) -> None:
        self._placer, self._off, self._counts = placer, Totals(), Totals(*COUNTED)
        self.sums = [self._off, self._counts]
        self._codes = max(len(placer.dataset.routes), len(placer.dataset.stops)) + 1

    def add(self, placed: Placed, is_placed: Array, shared: Array, off: Array, keys: Array) -> None:
        """`shared` and `off` are the legs that are shared out, and those that cannot be boarded on the network."""
        legs, stretches = placed.legs.take(off), placed.stretches
        is_unknown = self._placer.dataset.stops.group_of(legs.board_stop) == UNKNOWN
        lacks_line = (placed.requests.service[off] == UNKNOWN) & (legs.route != UNKNOWN)
        reason = np.select([lacks_line, is_unknown], [LINE, NO_PLACE], STOP)
        code = np.select([lacks_line, is_unknown], [legs.route, UNKNOWN], legs.board_stop)
        self._off.add(reason * self._codes + code + 1, legs.card, keys)
        lacks_trip = np.zeros(len(placed.legs), bool)
        lacks_trip[stretches.leg[(stretches.shift != 0) & stretches.boards]] = True
        counts = {
            "legs": len(placed.legs),
            "with_recorded_exit": np.count_nonzero(is_placed & (placed.legs.inferred == Inference.NONE)),
            "with_inferred_exit": np.count_nonzero(is_placed & (placed.legs.inferred != Inference.NONE)),
            "shared_out": len(shared),
            "without_trip": np.count_nonzero(lacks_trip),
        }
        self._counts.add_without_cards(np.zeros(1, np.int64), *(np.array([counts[name]]) for name in COUNTED))

    def knows_vehicles(self) -> bool:
        """Return whether the timetable tells how many vehicles carried these legs."""
        legs, without_trip = (self._counts.column(name).sum() for name in ("legs", "without_trip"))
        return self._placer.network.source == TIMETABLE and bool(without_trip < UNSERVED_SHARE * legs)

    def finish(self, not_shared: int, job: Job) -> list[Figures]:
        """`not_shared` counts the legs with nowhere to go from their stop, such as the end of a line."""
        network, dataset, off = self._placer.network, self._placer.dataset, self._off.table()
        reason, code = np.divmod(off.index.to_numpy(), self._codes)
        lacking = np.bincount(reason, off["rows"], 3).astype(int)
        counts = {name: int(self._counts.column(name).sum()) for name in COUNTED}
        counts |= {
            "shared_out": counts["shared_out"] - not_shared,
            "without_trip": counts["without_trip"] * (network.source == TIMETABLE),
            "on_missing_lines": lacking[LINE],
            "at_missing_stops": lacking[STOP] + not_shared,
            "from_unknown_places": lacking[NO_PLACE],
        }
        self._note({name: count / max(counts["legs"], 1) for name, count in counts.items()}, job)
        about = {"source": network.source, **counts}

        is_line, reasons = reason == LINE, [*REASONS[network.source], say("The place of boarding is unknown")]
        route, stop = np.where(is_line, code - 1, UNKNOWN), np.where(is_line, UNKNOWN, code - 1)
        columns = {
            "reason": label("Why", np.array(reasons, object)[reason]),
            "line": label("Line", look_up(dataset.vocabulary("route"), route, None)),
            "stop": label("Stop", look_up(dataset.stops.stop_id, stop, None)),
            "stop_name": label("Stop name", look_up(dataset.stops.name, stop, None)),
            "legs": amount("Legs a day", Cells.of(off), off["rows"].to_numpy() / dataset.working_days, 2),
        }
        share = (lacking.sum() + not_shared) / max(counts["legs"], 1)
        return [
            Figures(
                "off_network",
                "Lines and stops that the network lacks",
                columns,
                say(
                    "On {average_day}. {share:.1%} of legs are on no link.",
                    average_day=dataset.average_day,
                    share=share,
                ),
                listed_by=["legs"],
                arrange=lambda rows: rows.sort_values("legs", ascending=False, kind="stable"),
            ),
            Figures("_network", "", {name: citywide("", [value]) for name, value in about.items()}, always=True),
        ]

    def _note(self, shares: dict[str, float], job: Job) -> None:
        source = self._placer.network.source
        if shares["on_missing_lines"] + shares["at_missing_stops"] >= NOTABLE_SHARE:
            job.note(
                "{lines:.1%} of legs are on lines, and {stops:.1%} at stops, that are not in {network}. They are in no "
                "load. The table off_network lists them. {remedy}",
                lines=shares["on_missing_lines"],
                stops=shares["at_missing_stops"],
                network=say(NETWORKS[source]),
                remedy=say("Give a GTFS feed as TIMETABLE.")
                if source == RECORDS
                else say("Add them, or check their names."),
            )
        if shares["without_trip"] >= UNSERVED_SHARE:
            job.note(
                "{share:.0%} of legs have no scheduled trip within an hour. They are in the loads, but no figures for "
                "each vehicle are given. Check that the feed has the whole day, and is on the records' clock.",
                share=shares["without_trip"],
            )
        elif shares["without_trip"] >= NOTABLE_SHARE:
            job.note(
                "{share:.0%} of legs have no scheduled trip within an hour. They are in the loads, but riders for each "
                "vehicle are then unknown or too high. Check that the feed has the whole day, and is on the records' clock.",
                share=shares["without_trip"],
            )
