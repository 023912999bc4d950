import pytest
from tiny import at, follow, follow_files

LAYOUT = {
    "columns": {"time": "time", "stop": "stop"},
    "rows": [
        {"when": {"what": "in"}, "is": "entry"},
        {"when": {"what": "change"}, "is": "transfer_entry"},
        {"when": {"what": "out"}, "is": "exit"},
        {"when": {"what": "bus"}, "is": "ride"},
    ],
}


def taps(*rows):
    lines = [f"c,{at(0, clock)},{what},{stop}" for clock, what, stop in map(str.split, rows)]
    return follow(lines, "card_id,time,what,stop", layout=LAYOUT)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "legs", "dropped"),
    [
        (["07:05 in A", "07:25 out B"], ["A>B"], {}),
        (["07:05 in A", "17:05 in B", "17:25 out A"], ["A>?", "B>A"], {}),
        (["06:05 out C", "07:05 in A", "07:25 out B", "07:45 out C"], ["A>B"], {"exit_without_entry": 2}),
        (["07:05 in A", "11:06 out B"], ["A>?"], {"exit_without_entry": 1}),
        (["07:05 in A", "07:05:09 in A", "07:25 out B", "07:25:09 out B"], ["A>B"], {"repeat": 2}),
        (["07:05 in A", "07:06 out A", "08:05 in A", "08:25 out B"], ["A>B"], {"same_stop": 2}),
        (["07:05 in A", "07:25 out B", "07:25 in B", "07:45 out C"], ["A>B", "B>C"], {}),
        (["07:05 in A", "07:24 bus P", "07:25 out B", "07:30 top-up B"], ["A>B", "P>?"], {"no_travel": 1}),
    ],
)
def test_pairing_and_the_balance_in_rows(rows, legs, dropped):
    for ordered in (rows, rows[::-1]):
        found = taps(*ordered)
        assert (found.ends(), found.reasons) == (legs, dropped)
        assert found.dataset.facts["rows_kept"] + sum(dropped.values()) == len(rows)


def test_exits_that_copy_the_entrys_stop_leave_the_ends_unknown():
    found = taps("07:05 in A", "07:25 out A", "17:05 in B", "17:25 out B")
    assert (found.ends(), found.reasons) == (["A>?", "B>?"], {})


def test_a_flagged_transfer_needs_only_not_to_lead_back():
    assert taps("07:05 in A", "07:25 out B", "08:45 change C", "08:55 out D").ends("journeys") == ["A>D"]
    assert taps("07:05 in A", "07:25 out B", "07:30 change B", "07:55 out A").ends("journeys") == ["A>B", "B>A"]
    assert taps("07:05 in A", "07:25 out B", "17:30 change B", "17:55 out C").ends("journeys") == ["A>B", "B>C"]


SUBE = """id,id_tarjeta,modo,lat,lon,tipo_trx_tren,id_linea,hora,fecha
1,5.0,COL,-34.70,-58.40,,47,8,27/11/2019
2,5.0,TRE,-34.68,-58.40,CHECK IN,16,8,27/11/2019
3,5.0,TRE,-34.60,-58.40,CHECK OUT,16,8,27/11/2019
4,5.0,SUB,-34.6001,-58.40,,32,9,27/11/2019
5,5.0,SUB,-34.58,-58.42,,32,18,27/11/2019
6,5.0,SUB,-34.58,-58.42,,32,18,27/11/2019
7,6.0,COL,,,,47,8,27/11/2019
8,6.0,COL,0,0,,47,8,27/11/2019
"""


def test_sube_with_coordinates_and_whole_hours():
    found = follow_files({"taps.csv": SUBE}, "sube", stops=None)
    assert found.reasons == {"repeat": 1}
    assert list(zip(found.journeys.card_id, found.journeys.legs, strict=True)) == [
        ("5", 3),
        ("5", 1),
        ("6", 1),
        ("6", 1),
    ]
    assert list(found.legs["mode"][:3]) == ["bus", "train", "metro"]
    assert found.dataset.stops.lat.min() == pytest.approx(-34.70, abs=0.0005)


def test_shenzhen_with_names_that_differ_by_a_final_station():
    files = {
        "a.csv": "card_no,deal_date,deal_type,company_name,station\nX,2018-08-31 07:00:05,地铁入站,一号线,罗湖站\n"
        "X,2018-08-31 07:40:05,巴士,巴士集团,M562\n",
        "b.csv": 'deal_date,card_no,deal_type,station,company_name\n"2018-08-31 07:20:05",X,地铁出站,深圳北站,五号线\n',
    }
    found = follow_files(files, "shenzhen", "name,lon,lat\n罗湖,114.118,22.532\n深圳北站,114.03,22.61\n")
    assert found.ends() == ["罗湖>深圳北站", "?>?"]
    assert (list(found.legs.route), len(found.journeys)) == (["一号线", "M562"], 1)


@pytest.mark.parametrize("partitions", [1, 8])
def test_a_copied_stop_is_judged_by_every_card_and_no_blank_one(partitions):
    def taps(cards, mode, end):
        return [f"{card},{mode},2025-03-03 {tap}" for card in cards for tap in ("07:05,A,in", f"07:25,{end},out")]

    rows = [*taps(range(50), "metro", "B"), *taps(["back"], "metro", "A"), *taps(["f"], "ferry", "A")]
    rows += [f",metro,2025-03-03 {10 + tap // 60}:{tap % 60:02},A,{'out' if tap % 2 else 'in'}" for tap in range(300)]
    layout = {"rows": [{"when": {"way": "in"}, "is": "entry"}, {"is": "exit"}]}
    found = follow(rows, "card_id,mode,board_time,board_stop,way", layout=layout, partitions=partitions)
    assert (found.reasons, len(found.legs)) == ({"no_card": 300, "same_stop": 2}, 51)


def test_the_order_of_two_entries_in_one_second_does_not_decide_which_mode_copies_its_stops():
    entries, layout = ["bus", "rail"], {"rows": [{"when": {"way": "in"}, "is": "entry"}, {"is": "exit"}]}

    def notes(modes):
        rows = [*(f"c,{mode},{at(0, '07:05')},A,in" for mode in modes), f"c,,{at(0, '07:25')},A,out"]
        rows.append(f"d,,{at(0, '07:05')},A,in")
        found = follow(rows, "card_id,mode,board_time,board_stop,way", layout=layout)
        return [note for note in found.notes if "copied" in note]

    assert notes(entries) == notes(entries[::-1]) != []
