"""At its limits a network gives the right figures, and beyond them an error."""

from dataclasses import replace

import numpy as np
import pytest
from feeds import Leg, Study, Trip, feed_of

from commuter_patterns.core.base.errors import InputError
from commuter_patterns.core.model.network import Calls, Patterns, Trips
from commuter_patterns.core.model.periods import HALF_HOURS
from commuter_patterns.core.network import limits
from commuter_patterns.core.network.feeds import stoptimes
from commuter_patterns.core.network.loads import Cover, Spans

FREQUENCIES = "trip_id,start_time,end_time,headway_secs\n"
TRIP = Trip("1", "A B C")


def test_a_trip_may_run_from_the_small_hours_until_72_00(job):
    study = Study(job, [Leg("1", "A", "B")], [feed_of(job, [Trip("1", "A B C D", "00:00 01:00 71:00 72:00")])])
    legs = [Leg("1", "A", "B", "00:01", day=1), Leg("1", "C", "D", "23:01")]
    assert study.rides(*legs) == ["1 A>B 24:00", "1 C>D 23:00"]


def test_a_trip_that_only_arrives_too_late_is_left_out_too(job):
    trips = [Trip("1", "A B", f"0{hour}:00") for hour in range(4, 10)]
    feed = feed_of(job, trips, stop_times=lambda text: text.replace(",09:05:00,", ",99:05:00,"))
    assert len(feed.network.trips) == 5
    assert "within three days: 1 of 6" in str(job.notes[0])


@pytest.mark.parametrize(
    ("trip", "spell", "message"),
    [
        (TRIP, "70:00:00,72:00:00,300", "run past 72:00:00"),
        (TRIP._replace(stops="A B " * 100), "00:00:00,60:00:00,1", "43,200,200 stop times .* limit is 40,000,000"),
        (Trip("1", "A B " * 4, "23:00 01:00 " * 4), "", "would run for over three days"),
    ],
)
def test_a_feed_of_too_late_or_too_many_times_is_refused(job, trip, spell, message):
    with pytest.raises(InputError, match=message):
        feed_of(job, [trip], frequencies=spell and f"{FREQUENCIES}{trip.id},{spell}")


def test_stop_times_are_limited_without_frequencies_too(job, monkeypatch):
    monkeypatch.setattr(stoptimes, "MAX_STOP_TIMES", 2)
    with pytest.raises(InputError, match="3 stop times in feed, and the limit is 2"):
        feed_of(job, [TRIP])


def test_the_last_card_of_a_partition_is_counted_on_the_last_link_allowed():
    links, card = limits.MAX_LINKS, 2**21 - 1
    spans = Spans(*(np.array([number]) for number in (card, HALF_HOURS - 1, links - 1, 1)))
    of_card = np.zeros(card + 1, np.int8)
    joined = Cover(HALF_HOURS, links, 1, links).add_cards(spans, of_card, of_card)
    assert np.array(joined).tolist() == np.array(spans).tolist()


def test_a_network_of_too_many_links_is_refused(job, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINKS", 1)
    with pytest.raises(InputError, match="2 links between stops in feed, and the limit is 1"):
        Study(job, [Leg("1", "A", "B")], [feed_of(job, [TRIP])]).rides()


def test_a_large_feed_whose_days_all_differ_is_refused_for_a_long_period_only(job):
    def over(days):
        """A million trips on 1,000 patterns of 100 stops."""
        trip, zeros = np.arange(1_000_000), np.zeros(100_000, int)
        return replace(
            feed_of(job, [TRIP]).network,
            patterns=Patterns(zeros[:1000], zeros[:1000], np.full(1000, 100)),
            calls=Calls(zeros, zeros, zeros),
            trips=Trips(trip, trip // 1000, trip % days),
            running=np.eye(days, dtype=bool),
        )

    limits.refuse_too_large(over(160), "feed")
    with pytest.raises(InputError, match=r"17,000,000 stops .* limit is 16,777,215.* FIRST_DATE"):
        limits.refuse_too_large(over(170), "feed")
