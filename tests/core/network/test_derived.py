"""Networks without a timetable: from a layer of lines, and from the records alone."""

from dataclasses import replace
from itertools import permutations

import pytest
from feeds import PLACES, Leg, Study, crowd, imbalance, layer_of_lines

from commuter_patterns.core.base.errors import InputError
from commuter_patterns.core.model.settings import Settings

STREET = [(0, 0), (6, 0)]
RING = [(4, 0), (6, 0), (6, 2), (4, 2), (4, 0)]


def all_rides(route, stops, cards=5, **options):
    """Between every two of the stops, with two minutes for each link."""
    pairs = permutations(enumerate(stops), 2)
    return [leg for (i, a), (j, b) in pairs for leg in crowd(cards, route, a, b, taken=120 * abs(i - j), **options)]


def along(study, column="riders"):
    """The figure on the links that leave each of the records' stops, whatever marks lie between."""
    rows = study.table("load_profiles").query(f"{column} > 0")
    ends = zip(rows.from_stop, rows.direction, rows[column], strict=True)
    return sorted((stop, riders) for stop, _, riders in ends if stop in PLACES)


@pytest.mark.parametrize(
    "features",
    [
        [STREET],
        [STREET, STREET[::-1]],
        [STREET, [(6, 0.03), (0, 0.03)]],
        [[(0, 0), (6, 0), (0, 0)]],
        [[(3, 0), (6, 0)], [(1.5, 0), (0, 0)], [(1.5, 0), (2.8, 0)]],
        [STREET, None, [(1, 0), (1, 0)]],
    ],
    ids=["one", "both ways", "two sides", "out and back", "pieces with a gap", "empty features"],
)
def test_a_line_gives_the_same_loads_however_it_is_drawn(job, features):
    legs = [*crowd(5, "1", "A", "D"), *crowd(6, "1", "B", "C"), *crowd(7, "1", "C", "A")]
    study = Study(job, legs, layer=layer_of_lines(*(("1", own) for own in features)))
    assert along(study) == [("A", 5), ("B", 7), ("B", 11), ("C", 5), ("C", 7)]
    assert study.table("line_loads").passenger_km.tolist() == pytest.approx([70], abs=1)
    assert study.table("line_loads").riders_per_vehicle.isna().all()
    assert job.guesses[0].arguments["taken_as"] == "ref"


def test_a_branch_can_be_reached_from_both_ends_of_the_trunk(job):
    legs = [*crowd(5, "1", "A", "H"), *crowd(6, "1", "A", "F"), *crowd(7, "1", "H", "F")]
    study = Study(job, legs, layer=layer_of_lines(("1", [(0, 0), (10, 0)]), ("1", [(0, 0), (4, 0), (4, 3), (4, 4)])))
    assert study.exact.summary["network"]["with_recorded_exit"] == 18
    assert study.table("line_loads").passenger_km.tolist() == pytest.approx([5 * 8 + 6 * 10 + 7 * 10], rel=0.03)
    assert imbalance(study.table("load_profiles")) == 0


@pytest.mark.parametrize(
    "features",
    [[RING], [RING[:3], RING[2:]], [RING, RING[::-1]], [[*RING[:-1], (4, 0.03)]]],
    ids=["one", "halves", "both ways", "not quite closed"],
)
def test_a_ring_can_be_ridden_across_any_point(job, features):
    legs = [leg for ends in ("CD", "DJ", "JG", "GC") for leg in crowd(5, "O", *ends)] + crowd(5, "O", "G", "D")
    study = Study(job, legs, layer=layer_of_lines(*(("O", own) for own in features)))
    assert study.exact.summary["network"]["with_recorded_exit"] == 25
    assert study.table("line_loads").passenger_km.tolist() == pytest.approx([60], abs=1)


def test_a_line_that_is_only_a_point_is_one_that_the_layer_lacks(job):
    legs = [*crowd(5, "1", "A", "D"), *crowd(5, "2", "E", "F"), *crowd(5, "3", "G", "H")]
    study = Study(job, legs, layer=layer_of_lines(("1", STREET), ("2", [(8, 0), (8, 0)]), ("9", RING)))
    assert study.table("off_network")[["reason", "line"]].to_numpy().tolist() == [
        ["The layer lacks this line", line] for line in "23"
    ]


def test_a_stop_that_few_cards_use_is_not_published_as_a_stop_of_its_line(job):
    legs = [*crowd(9, "1", "A", "D"), *[Leg("1", "B", "D", card="cx")] * 9]
    study = Study(job, legs, layer=layer_of_lines(("1", STREET)))
    assert set(study.network.platforms.stop_id) & set(PLACES) == {"A", "D"}
    assert study.table("line_loads").boardings.tolist() == [18]


def test_gated_riders_change_between_the_lines_of_a_layer(job):
    legs = [leg for ends in ("AH", "CA") for leg in crowd(5, "M", *ends, mode="metro")]
    legs += crowd(5, "N", "H", "A", mode="metro")
    study = Study(job, legs, layer=layer_of_lines(("M", STREET), ("N", [(4, 0), (4, 4)])))
    assert study.loads() == {"M A>C": 5, "M C>A": 10, "N C>H": 5, "N H>C": 5}


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        (layer_of_lines(("1", [(0, 90), (6, 90)])), "lines.gpkg holds no lines near the stops"),
        (layer_of_lines(("7", STREET)), "No field of lines.gpkg names the records' lines.* such as 1"),
        (layer_of_lines(("1", [(4, 2), (4, 4)])), "No field of lines.gpkg names the records' lines"),
        (replace(layer_of_lines(("1", STREET)), id_field="name"), "has no field name.* LINES_ID_FIELD"),
    ],
)
def test_a_layer_that_does_not_fit_is_refused(job, layer, message):
    with pytest.raises(InputError, match=message):
        Study(job, crowd(5, "1", "A", "D"), layer=layer).patterns()


@pytest.mark.parametrize("is_timed", [True, False])
def test_the_records_show_the_order_of_a_line_that_turns_a_corner(job, is_timed):
    legs = [leg._replace(taken=leg.taken * is_timed) for leg in all_rides("1", "ABCGH")]
    study = Study(job, legs, partitions=3)
    assert study.patterns() == ["1 0: A B C G H", "1 1: H G C B A"]
    assert list(study.loads().values()) == [20, 30, 30, 20] * 2


@pytest.mark.parametrize("is_timed", [True, False])
def test_lines_whose_order_is_not_shown_are_named_and_carry_no_load(job, is_timed):
    """Line Y has a branch, and too few cards ride line Z."""
    branched = [
        leg._replace(taken=leg.taken * is_timed) for stops in ("ABCDE", "ABCGH") for leg in all_rides("Y", stops)
    ]
    study = Study(job, all_rides("1", "DEF") + branched + all_rides("Z", "CDJ", cards=2))
    assert study.patterns() == ["1 0: D E F", "1 1: F E D"]
    assert study.table("off_network").line.tolist() == ["Y", "Z"]
    assert "not in the lines worked out from the records" in study.notes


def test_there_is_no_network_where_no_line_is_shown_or_none_is_wanted(job):
    assert Study(job, all_rides("1", "ABC", cards=2)).network is None
    assert Study(job, all_rides("", "ABC")).network is None
    assert Study(job, all_rides("1", "ABC"), settings=Settings(infer_lines=False)).network is None
