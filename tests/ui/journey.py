"""A new user's first minutes, played inside the real QGIS window: `qgis --code journey.py`.

It writes what it saw to $JOURNEY_FOLDER/seen.json, with a picture of each step beside it.
"""

import json
import os
import sys
import time
import traceback
from pathlib import Path

import qgis.utils
from qgis.core import QgsApplication, QgsProject
from qgis.gui import QgsMessageBarItem
from qgis.PyQt.QtCore import QPoint, Qt, QTimer
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication, QDialog, QDockWidget, QMenu, QPushButton, QTextEdit, QToolButton

FOLDER = Path(os.environ["JOURNEY_FOLDER"])
iface, project, seen = qgis.utils.iface, QgsProject.instance(), {"errors": []}
window = iface.mainWindow()
sys.excepthook = lambda *error: seen["errors"].append("".join(traceback.format_exception(*error)))


def menus():
    return [menu for menu in window.findChildren(QMenu) if menu.title() == "Commuter Patterns"]


def choose(entry):
    next(action for action in menus()[0].actions() if action.text().startswith(entry)).trigger()


def messages():
    return [item.text() for item in window.findChildren(QgsMessageBarItem) if item.title() == "Commuter Patterns"]


def press(title, parent=window):
    next(button for button in parent.findChildren(QPushButton) if button.text() == title and button.isVisible()).click()


def layers():
    return sorted(layer.name() for layer in project.mapLayers().values())


def dialog(title):
    return next(
        widget
        for widget in QApplication.topLevelWidgets()
        if isinstance(widget, QDialog) and title in widget.windowTitle() and widget.isVisible()
    )


def until(condition, seconds=180):
    end = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > end:
            raise TimeoutError(messages())
        yield


def picture(name, widget=window):
    end = time.monotonic() + 0.7
    yield from until(lambda: time.monotonic() > end and not iface.mapCanvas().isDrawing())
    widget.grab().save(str(FOLDER / f"{name}.png"))


def try_the_sample_city():
    choose("Try the sample city")
    yield from until(lambda: any("cards commute" in text for text in messages()))
    yield from picture("sample-city")
    seen["sample"] = layers()
    iface.messageBar().clearWidgets()


def explore():
    explorer = window.findChild(QDockWidget, "CommuterPatternsExplorer")
    explorer.segments.setCurrentRow(2)
    yield from picture("segment")
    seen["segment"] = {
        layer.name(): sorted(layer.uniqueValues(layer.fields().indexOf("segment")))
        for layer in project.mapLayers().values()
    }
    explorer.segments.setCurrentRow(0)
    explorer.pick.click()
    zones = explorer.result.tables["zones"]
    middle = zones.geometry[zones.rows["workers"].idxmax()].representative_point()
    pixel = iface.mapCanvas().getCoordinateTransform().transform(middle.x, middle.y)
    QTest.mouseClick(
        iface.mapCanvas().viewport(), Qt.MouseButton.LeftButton, pos=QPoint(round(pixel.x()), round(pixel.y()))
    )
    yield from picture("zone")
    zone_id = zones.rows["zone_id"][zones.rows["workers"].idxmax()]
    matrix = explorer.result.tables["matrix"].rows.query("segment == 0")
    seen["zone"] = {
        "listed": [int(explorer.inward.item(row, 1).text()) for row in range(explorer.inward.rowCount())],
        "in_matrix": sorted(matrix["commuters"][matrix["work_zone"] == zone_id].tolist(), reverse=True),
    }
    seen["exact"] = {"says": explorer.which.text()}
    explorer.published.click()
    yield from picture("as-published")
    listed = [int(explorer.inward.item(row, 1).text()) for row in range(explorer.inward.rowCount())]
    seen["published"] = {"says": explorer.which.text(), "listed": listed}
    explorer.close()
    seen["after_closing"] = layers()


def explore_every_map(folder, name):
    explorer = window.findChild(QDockWidget, "CommuterPatternsExplorer")
    explorer.show()
    explorer.show_folder(folder)
    seen[name] = {}
    for index in range(explorer.map.count()):
        explorer.map.setCurrentIndex(index)
        explorer.map.activated.emit(index)
        seen[name][explorer.map.currentText()] = project.mapLayer(explorer.layer_ids[-1]).featureCount()
    yield from picture(name)
    explorer.close()


def analyse(parameters, name):
    qgis.utils.plugins["commuter_patterns"].desktop.analyse(parameters)
    form, finished = dialog("Analyse"), []
    form.algorithmFinished.connect(lambda succeeded, _: finished.append(succeeded))
    yield from picture(f"{name}-form", form)
    press("Run", form)
    if name == "cancelled":
        yield from until(lambda: "Preparing the zones" in form.findChild(QTextEdit, "txtLog").toPlainText())
        form.cancelButton().click()
        started = time.monotonic()
        yield from until(lambda: not QgsApplication.taskManager().countActiveTasks())
        seen["seconds_to_cancel"] = time.monotonic() - started
    elif name == "closed":
        project.removeAllMapLayers()
        form.close()
        yield from until(lambda: finished)
    else:
        yield from until(lambda: finished)
    if name != "closed":
        yield from picture(f"{name}-log", form)
        form.close()
    iface.mapCanvas().zoomToFullExtent()
    yield from picture(name)
    valid = all(
        layer.isValid() and layer.featureCount() and layer.renderer().type() == "RuleRenderer"
        for layer in project.mapLayers().values()
    )
    seen[name] = {"finished": any(finished), "layers": layers(), "valid": valid}
    iface.messageBar().clearWidgets()


def check_installation():
    choose("Check the installation")
    yield from until(lambda: not QgsApplication.taskManager().countActiveTasks() and not messages())
    yield from picture("installation", dialog("installation"))
    press("Copy for a bug report", dialog("installation"))
    seen["copied"] = QApplication.clipboard().text()


def unload():
    choose("Help")
    yield from picture("help", dialog("manual"))
    seen["help"] = dialog("manual").page.toPlainText()[:200]
    choose("Try the sample city")
    qgis.utils.unloadPlugin("commuter_patterns")
    yield from picture("unloaded")
    seen["left_behind"] = [
        *menus(),
        *messages(),
        *window.findChildren(QDockWidget, "CommuterPatternsExplorer"),
        *(button for button in window.findChildren(QToolButton) if button.toolTip() == "Commuter Patterns"),
        *filter(None, [QgsApplication.processingRegistry().providerById("commuters")]),
        *(path for path in sys.path if "commuter_patterns" in path and "packages" in path),
    ]


def journey():
    window.resize(1400, 860)
    yield from try_the_sample_city()
    yield from explore()
    parameters = json.loads((FOLDER / "parameters.json").read_text())
    yield from explore_every_map(FOLDER / "released", "released")
    sys.path.append(parameters.pop("support"))
    sys.modules["commuter_patterns.core.analyses"].ANALYSES.append("toy")
    for name in ("first", "closed", "cancelled", "again"):
        yield from analyse(parameters, name)
    yield from explore_every_map(Path(parameters["OUTPUT"]), "toy")
    project.removeAllMapLayers()
    one_day = {"FIRST_DATE": "2025-05-06", "LAST_DATE": "2025-05-06", "OUTPUT": str(FOLDER / "one-day")}
    yield from analyse(parameters | one_day, "short")
    yield from explore_every_map(FOLDER / "one-day", "short-maps")
    yield from check_installation()
    yield from unload()


def play(steps):
    try:
        next(steps)
        QTimer.singleShot(30, lambda: play(steps))
        return
    except StopIteration:
        pass
    except Exception:
        seen["errors"].append(traceback.format_exc())
    seen["errors"] += sys.modules["windows_rules"].refusals
    (FOLDER / "seen.json").write_text(json.dumps(seen, default=str, indent=1))
    os._exit(0)


QTimer.singleShot(0, lambda: play(journey()))
