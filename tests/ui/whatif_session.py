"""A planner tries changes in the real QGIS window: `qgis --code whatif_session.py`.

It reads the result and the clicks from $SESSION_FOLDER/plan.json, and writes what it saw beside that, with pictures.
"""

import gc
import json
import os
import resource
import sys
import time
import traceback
from pathlib import Path

from qgis.core import QgsCoordinateReferenceSystem, QgsCoordinateTransform, QgsPointXY, QgsProject
from qgis.gui import QgsRubberBand
from qgis.PyQt.QtCore import QPoint, Qt, QTimer
from qgis.PyQt.QtTest import QTest
from qgis.utils import iface

from commuter_patterns.ui.scenario import ScenarioDock
from commuter_patterns.ui.tasks import Tasks

FOLDER = Path(os.environ["SESSION_FOLDER"])
plan, seen = json.loads((FOLDER / "plan.json").read_text()), {"errors": []}
window, canvas, project, tasks = iface.mainWindow(), iface.mapCanvas(), QgsProject.instance(), Tasks(iface)
sys.excepthook = lambda *error: seen["errors"].append("".join(traceback.format_exception(*error)))


def wait_while(is_busy):
    began = time.monotonic()
    while is_busy() and time.monotonic() < began + 120:
        QTest.qWait(5)


def click(lon_lat, button=Qt.MouseButton.LeftButton):
    """A few pixels off, as a hand would."""
    to_map = QgsCoordinateTransform(QgsCoordinateReferenceSystem("EPSG:4326"), project.crs(), project)
    pixel = canvas.getCoordinateTransform().transform(to_map.transform(QgsPointXY(*lon_lat)))
    QTest.mouseClick(canvas.viewport(), button, pos=QPoint(round(pixel.x()) + 3, round(pixel.y()) - 3))


def draw(dock, corners):
    if not dock.draw.isChecked():
        dock.draw.click()
    for corner in corners:
        click(corner)
    click(corners[-1], Qt.MouseButton.RightButton)


def look(dock, name, action):
    gc.collect()
    began = time.monotonic()
    action()
    wait_while(lambda: dock.worker.is_busy and not dock.answer)
    QTest.qWait(20)
    wait_while(canvas.isDrawing)
    seconds = time.monotonic() - began
    wait_while(lambda: dock.worker.is_busy)
    seen[name] = {
        "seconds to the map": seconds,
        "status": dock.status.text(),
        "findings": dock.findings.text(),
        "changes": [dock.changes.list.item(row).text() for row in range(dock.changes.list.count())],
        "layers": sorted(layer.name() for layer in project.mapLayers().values()),
        "sketches": sum(isinstance(item, QgsRubberBand) for item in canvas.scene().items()),
        "has_tool": canvas.mapTool() in (dock.pen, dock.pointer),
        "picked": dock.line.currentText(),
    }
    window.grab().save(str(FOLDER / f"{name}.png"))


def session():
    window.resize(1500, 950)
    dock = ScenarioDock(iface, tasks)
    iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, dock)
    look(dock, "no result", lambda: dock.show_folder(FOLDER))
    look(dock, "opened", lambda: dock.show_folder(Path(plan["result"])))
    project.setCrs(QgsCoordinateReferenceSystem("EPSG:3857"))
    look(dock, "off the stops", lambda: draw(dock, plan["off"]))
    look(dock, "drawn", lambda: draw(dock, plan["line"]))
    look(dock, "faster", lambda: dock.changes.kmh.setValue(60))
    look(dock, "headway", lambda: dock.changes.headway.setValue(4))
    look(dock, "picked", lambda: (dock.pick.click(), click(plan["pick"])))
    look(dock, "cut", dock.cut.click)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))
    dock.save_in(FOLDER)
    resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    seen["full disk"] = iface.messageBar().currentItem().text()
    dock.save_in(FOLDER)
    wait_while(lambda: tasks.running)
    look(dock, "retimed", dock.retime.click)
    look(dock, "taken back", dock.changes.undo.click)
    look(dock, "closed", lambda: (dock.draw.click(), click(plan["line"][0]), dock.close()))
    dock.remove()


def play():
    try:
        session()
    except Exception:
        seen["errors"].append(traceback.format_exc())
    (FOLDER / "seen.json").write_text(json.dumps(seen, indent=1))
    os._exit(0)


QTimer.singleShot(0, play)
