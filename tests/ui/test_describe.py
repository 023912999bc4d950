import pytest
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication
from tiny import follow_files, stops_text

from commuter_patterns.core.ingest.records.proposal import ROUTE_IN_STOP

TAPS = """Fare export
Fecha;Hora;Tarjeta;Evento;Estacion
04/03/2025;07:05;007;Entrada;A
04/03/2025;07:25;007;Salida;B
04/03/2025;07:30;007;Bus;12
04/03/2025;08:00;007;Recarga;B
"""


@pytest.fixture
def dialog(qgis_app, tmp_path):
    from commuter_patterns.ui.describe import DescribeDialog

    (tmp_path / "taps.csv").write_text(TAPS)
    (tmp_path / "stops.csv").write_text(stops_text())
    dialog = DescribeDialog()
    dialog.files.setFilePath(str(tmp_path / "taps.csv"))
    return dialog


def column(grid, position):
    return [grid.item(row, position).text() for row in range(grid.rowCount())]


def test_from_a_file_to_a_format_that_reads_it(dialog, tmp_path):
    assert column(dialog.parsed, 0) == ["entry", "exit", "ride", "no travel"]
    assert "several time formats" in dialog.status.text()
    dialog.time_format.setCurrentIndex(2)
    assert column(dialog.parsed, 2)[0] == "2025-04-03 07:05:00"

    dialog.stops.setFilePath(str(tmp_path / "stops.csv"))
    assert dialog.matches.text().startswith("3 of the 4 stops")
    bus = dialog.kinds.cellWidget(2, 1)
    bus.setCurrentIndex(bus.findData(ROUTE_IN_STOP))
    assert dialog.matches.text().startswith("3 of the 3 stops")

    wanted = []
    dialog.analysis_wanted.connect(wanted.append)
    QTimer.singleShot(300, lambda: QTest.keyClick(QApplication.activeModalWidget().focusWidget(), Qt.Key.Key_Return))
    dialog.go_on.click()
    assert wanted == [
        {
            "RECORDS": [str(tmp_path / "taps.csv")],
            "FORMAT": str(tmp_path / "format.json"),
            "STOPS": str(tmp_path / "stops.csv"),
        }
    ]
    found = follow_files({"taps.csv": TAPS}, wanted[0]["FORMAT"])
    assert (found.ends(), list(found.legs.route.fillna("")), found.reasons) == (
        ["A>B", "?>?"],
        ["", "12"],
        {"no_travel": 1},
    )


def test_what_is_missing_is_said_and_nothing_can_be_saved(dialog):
    dialog.columns["card_id"].setCurrentText("")
    assert (dialog.status.text(), dialog.save.isEnabled()) == ("Choose a column for card_id.", False)
    dialog.encoding.setCurrentText("utf-16")
    assert "is not UTF-16 text" in dialog.status.text()


def test_only_the_beginning_of_a_huge_file_is_read(dialog, tmp_path):
    with (tmp_path / "huge.csv").open("w") as file:
        file.write(TAPS + "05/03/2025;07:05;008;Entrada;A\n" * 9000)
        file.truncate(20 * 2**30)
    dialog.files.setFilePath(str(tmp_path / "huge.csv"))
    (tmp_path / "huge.csv").unlink()
    assert dialog.status.text().startswith("200 of the first 200 rows")
