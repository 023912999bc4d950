import json
from pathlib import Path

import pytest
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication, QDialog, QFileDialog
from tiny import follow_files, stops_text

from commuter_patterns.core.base.job import Job
from commuter_patterns.core.ingest.importing import import_records
from commuter_patterns.core.ingest.positions import PositionSource, read_positions
from commuter_patterns.core.ingest.records.formats import COLUMNS, ROW_KINDS, Source, load_format
from commuter_patterns.core.ingest.records.proposal import ROUTE_IN_STOP, propose
from commuter_patterns.core.ingest.stops.stoptable import read_stop_table
from commuter_patterns.core.ingest.text.delimited import Head
from commuter_patterns.core.model.settings import DEFAULTS

TAPS = """Fare export
Fecha;Hora;Tarjeta;Evento;Estacion
04/03/2025;07:05;007;Entrada;A
04/03/2025;07:25;007;Salida;B
04/03/2025;07:30;007;Bus;12
04/03/2025;08:00;007;Recarga;B
"""
ON_BUSES = "tarjeta,fecha_hora,interno\n1,2025-03-04 07:05:00,41\n"


@pytest.fixture
def dialog(qgis_app):
    from commuter_patterns.ui.describe import DescribeDialog

    dialog = DescribeDialog()
    yield dialog
    dialog.close()
    sip.delete(dialog)


@pytest.fixture
def give(dialog, tmp_path):
    """Choose a file with this text, as the records unless another page is given."""

    def give(text, name="taps.csv", page=dialog.records):
        (tmp_path / name).write_text(text, encoding="utf-8")
        page.files.setFilePath(str(tmp_path / name))
        return page

    return give


def column(grid, heading):
    [position] = [at for at in range(grid.columnCount()) if grid.horizontalHeaderItem(at).text() == heading]
    return [grid.item(row, position).text() for row in range(grid.rowCount())]


def choose(box, name):
    assert box.findData(name) >= 0
    box.setCurrentIndex(box.findData(name))


def editor_from(button):
    button.click()
    [editor] = [own for own in button.window().findChildren(QDialog) if own.isVisible()]
    return editor


def type_in(meanings, value):
    QTest.keyClicks(meanings.typed, value)
    QTest.keyClick(meanings.typed, Qt.Key.Key_Return)
    return meanings.boxes[value]


def analyse(dialog):
    """Press "Save and analyse", take each file name that it suggests, and return what it passes on."""

    def take_name():
        if isinstance(asking := QApplication.activeModalWidget(), QFileDialog) and asking.focusWidget():
            QTest.keyClick(asking.focusWidget(), Qt.Key.Key_Return)

    wanted, timer = [], QTimer()
    dialog.analysis_wanted.connect(wanted.append)
    timer.timeout.connect(take_name)
    timer.start(20)
    dialog.go_on.click()
    timer.stop()
    assert wanted, dialog.records.status.text()
    return wanted[0]


def test_from_a_file_to_a_format_that_reads_it(dialog, give, tmp_path):
    page = give(TAPS)
    assert column(page.parsed, "kind") == ["entry", "exit", "ride", "no travel"]
    assert "several time formats" in page.status.text()
    page.options.time_format.setCurrentIndex(2)
    assert column(page.parsed, "board time")[0] == "2025-04-03 07:05:00"

    (tmp_path / "stops.csv").write_text(stops_text())
    page.stops.setFilePath(str(tmp_path / "stops.csv"))
    assert page.advice.text().startswith("3 of the 4 stops")
    choose(page.kinds.boxes["Bus"], ROUTE_IN_STOP)
    assert page.advice.text().startswith("3 of the 3 stops")

    wanted = analyse(dialog)
    assert wanted == {
        "RECORDS": [str(tmp_path / "taps.csv")],
        "FORMAT": str(tmp_path / "format.json"),
        "STOPS": str(tmp_path / "stops.csv"),
    }
    found = follow_files({"taps.csv": TAPS}, wanted["FORMAT"])
    assert (found.ends(), list(found.legs.route.fillna("")), found.reasons) == (
        ["A>B", "?>?"],
        ["", "12"],
        {"no_travel": 1},
    )


def test_every_column_and_kind_of_row_is_offered_on_a_laptop(dialog, give):
    page = give(TAPS)
    dialog.show()
    assert page.columns.keys() == COLUMNS.keys()
    assert all(page.tabs.isAncestorOf(box) for box in page.columns.values())
    assert all(page.kinds.boxes["Bus"].findData(kind) >= 0 for kind in ROW_KINDS)
    assert dialog.width() <= 1340
    assert dialog.height() <= 690


def test_sources_and_codes(dialog, give):
    text = (
        "card,time,where,line,branch,fare,heads\n1,2025-03-04 07:05,at A,4,x,7.0,3\n2,2025-03-04 07:06,at B,4,y,1,1\n"
    )
    page = give(text)
    editor = editor_from(page.columns["board_stop"].more)
    editor.columns[0].setCurrentText("where")
    editor.pattern.setText("at .+")
    editor.accept()
    assert "brackets" in editor.problem.text()
    editor.pattern.setText("at (.+)")
    editor.accept()
    editor = editor_from(page.columns["route"].more)
    editor.columns[1].setCurrentText("branch")
    editor.accept()
    editor = editor_from(page.columns["mode"].more)
    editor.value.setText("B")
    editor.accept()
    page.modes.boxes["B"].setCurrentText("bus")
    page.columns["party"].list.setCurrentText("heads")
    page.columns["card_type"].list.setCurrentText("fare")
    assert list(page.card_types.boxes) == ["1", "7"]
    page.card_types.boxes["7"].setCurrentText("student")
    type_in(page.card_types, "9").setCurrentText("senior")
    assert column(page.parsed, "card type") == ["student", "1"]

    found = follow_files({"taps.csv": text + "3,2025-03-04 07:07,at C,5,x,9,1\n"}, analyse(dialog)["FORMAT"])
    assert found.legs[["board_stop", "route", "mode", "card_type"]].to_numpy().tolist() == [
        ["A", "4:x", "bus", "student"],
        ["B", "4:y", "bus", "1"],
        ["C", "5:x", "bus", "senior"],
    ]
    assert found.dataset.parties == ["3"]


def test_rules_on_several_columns_with_their_own_columns(dialog, give):
    text = "card,time,stop,by,fare\n1,2025-03-04 07:05,A,M,0\n1,2025-03-04 07:25,B,M,4\n1,2025-03-04 17:30,12,B,0\n"
    page = give(text)
    editor = editor_from(page.rules.add)
    editor.tests[0][0].setCurrentText("by")
    choose(editor.kind, "exit")
    editor.accept()
    assert column(page.parsed, "kind") == ["exit", "exit", "ride"]

    editor = editor_from(page.rules.add)
    for number, (name, value) in enumerate([("by", "M"), ("fare", "0"), ("fare", "0.00")]):
        editor.tests[number][0].setCurrentText(name)
        editor.tests[number][1].setCurrentText(value)
    choose(editor.kind, "entry")
    editor.accept()
    page.rules.up.click()
    assert page.rules.list.item(0).text() == "by is M and fare is 0 or 0.00  →  An entry"

    editor = editor_from(page.rules.add)
    choose(editor.columns[0][0], "route")
    editor.columns[0][1].set_source(Source(("stop",), "(1"))
    choose(editor.columns[1][0], "board_stop")
    editor.accept()
    assert page.status.text().startswith("The pattern (1 fails")
    editor = editor_from(page.rules.edit)
    editor.columns[0][1].list.setCurrentText("stop")
    editor.accept()

    found = follow_files({"taps.csv": text}, analyse(dialog)["FORMAT"])
    assert (found.ends(), list(found.legs.route.fillna(""))) == (["A>B", "?>?"], ["", "12"])


def test_settings_of_the_whole_file(dialog, give):
    text = "card~time~line\n1~2025-03-04 23:05~4\n"
    page = give(text)
    options = page.options
    options.delimiter.setCurrentText("~")
    assert page.status.text().startswith("Choose a column for the stop")
    options.time_zone.setText("Asia/Shanghai")
    options.utc.click()
    choose(options.datum, "gcj02")
    options.files.setText("june*")
    options.stops_optional.click()
    assert "does not fit the file names" in page.status.text()
    options.files.setText("taps*")
    options.description.setText("From the operator")
    options.files.editingFinished.emit()
    assert "no stops" in page.advice.text()

    path = analyse(dialog)["FORMAT"]
    [layout] = load_format(path)
    assert (layout.datum, layout.files) == ("gcj02", "taps*")
    assert json.loads(Path(path).read_bytes())["description"] == "From the operator"
    assert str(follow_files({"taps.csv": text}, path).legs.board_time[0]) == "2025-03-05 07:05:00"


@pytest.mark.parametrize(
    ("text", "headings"),
    [
        ("bus;hora;latitud;longitud\n41;2025-03-04 07:04:00;0,001;30\n", ["vehicle", "time", "lat", "lon"]),
        (
            "veiculo,arrived,departed,parada\n41,2025-03-04 07:04:00,2025-03-04 07:06:00,A\n",
            ["vehicle", "time", "stop", "departure"],
        ),
    ],
    ids=["coordinates", "stop visits"],
)
def test_taps_on_vehicles_and_their_positions(dialog, give, tmp_path, text, headings):
    assert "needs VEHICLES" in give(ON_BUSES).advice.text()
    assert dialog.save.isEnabled()
    page = give(text, "gps.csv", dialog.positions)
    assert [page.parsed.horizontalHeaderItem(at).text() for at in range(page.parsed.columnCount())] == headings

    wanted = analyse(dialog)
    assert (wanted["VEHICLES"], wanted["VEHICLES_FORMAT"]) == (
        [str(tmp_path / "gps.csv")],
        str(tmp_path / "vehicles-format.json"),
    )
    job, source = Job(tmp_path), PositionSource([tmp_path / "gps.csv"], wanted["VEHICLES_FORMAT"])
    (tmp_path / "stops.csv").write_text(stops_text())
    stops, layouts = read_stop_table(tmp_path / "stops.csv"), load_format(wanted["FORMAT"])
    records = import_records([tmp_path / "taps.csv"], layouts, stops, DEFAULTS, job, positions_name=source.names(job))
    found = read_positions(source.batches(job), records.dataset, job)
    assert (found.rows, found.unusable, found.of_other_vehicles) == (1, 0, 0)


def test_positions_that_cannot_be_read_hold_up_the_analysis(dialog, give):
    give(ON_BUSES)
    page = give(ON_BUSES, "gps.csv", dialog.positions)
    assert page.status.text() == "Choose a column for the latitude and longitude (or the stop)."
    assert (dialog.save.isEnabled(), dialog.go_on.isEnabled()) == (True, False)
    page.files.setFilePath("")
    assert dialog.go_on.isEnabled()


def test_the_vehicle_is_guessed():
    for name in ("Vehicle ID", "bus", "interno_bus", "veiculo", "car_no", "车号", "车辆编号"):
        columns = propose(Head(("vehicle_type", "bus_stop", name, "card_no"), [["1"] * 4])).columns
        assert [columns[role].columns[0] for role in ("vehicle", "board_stop", "card_id")] == [
            name,
            "bus_stop",
            "card_no",
        ]


def test_what_is_missing_is_said_and_nothing_can_be_saved(dialog, give):
    page = give(TAPS)
    page.columns["card_id"].list.setCurrentText("")
    assert (page.status.text(), dialog.save.isEnabled()) == ("Choose a column for the card.", False)
    page.options.encoding.setCurrentText("utf-16")
    assert "is not UTF-16 text" in page.status.text()
    page.options.encoding.setCurrentText("cp1252")
    assert page.status.text() == "Choose a column for the card."


def test_only_the_beginning_of_a_huge_file_is_read(dialog, tmp_path):
    with (tmp_path / "huge.csv").open("w") as file:
        file.write(TAPS + "05/03/2025;07:05;008;Entrada;A\n" * 9000)
        file.truncate(20 * 2**30)
    dialog.records.files.setFilePath(str(tmp_path / "huge.csv"))
    (tmp_path / "huge.csv").unlink()
    assert dialog.records.status.text().startswith("200 of the first 200 rows")
