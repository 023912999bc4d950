"""A new user's first minutes, played inside the real QGIS window: `qgis --code journey.py`.

It writes what it saw to $JOURNEY_FOLDER/seen.json, with a picture of each step beside it.
"""

import gc
import json
import os
import sys
import time
import traceback
from pathlib import Path

import qgis.utils
import shapely
from qgis.core import Qgis, QgsApplication, QgsCoordinateTransform, QgsProcessingContext, QgsProject, QgsRectangle
from qgis.gui import QgsMessageBarItem
from qgis.PyQt.QtCore import QEvent, QPoint, QPointF, Qt, QTimer
from qgis.PyQt.QtGui import QMouseEvent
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
    # Python collects garbage at a moment of its own choosing, so whatever is on show must survive it.
    gc.collect()
    end = time.monotonic() + 0.7
    yield from until(lambda: time.monotonic() > end and not iface.mapCanvas().isDrawing())
    widget.grab().save(str(FOLDER / f"{name}.png"))


def explorer():
    return window.findChild(QDockWidget, "CommuterPatternsExplorer")


def settled(name):
    yield from until(lambda: explorer() and not explorer().is_busy)
    yield from picture(name)


def pixel_of(x, y):
    """Where a point of the explored city's plane is on the screen."""
    canvas = iface.mapCanvas()
    point = QgsCoordinateTransform(explorer().canvas.crs, canvas.mapSettings().destinationCrs(), project).transform(
        x, y
    )
    pixel = canvas.getCoordinateTransform().transform(point)
    return QPoint(round(pixel.x()), round(pixel.y()))


def click(x, y, button=Qt.MouseButton.LeftButton):
    QTest.mouseClick(iface.mapCanvas().viewport(), button, pos=pixel_of(x, y))


def drag(points):
    viewport, left = iface.mapCanvas().viewport(), Qt.MouseButton.LeftButton
    QTest.mousePress(viewport, left, pos=pixel_of(*points[0]))
    for point in points[1:]:
        move = QMouseEvent(
            QEvent.Type.MouseMove,
            QPointF(pixel_of(*point)),
            Qt.MouseButton.NoButton,
            left,
            Qt.KeyboardModifier.NoModifier,
        )
        QApplication.sendEvent(viewport, move)
    QTest.mouseRelease(viewport, left, pos=pixel_of(*points[-1]))


def visible_layers():
    return sorted(node.name() for node in project.layerTreeRoot().findLayers() if node.isVisible())


def try_the_sample_city():
    choose("Try the sample city")
    yield from until(lambda: any("cards commute" in text for text in messages()))
    yield from settled("sample-city")
    seen["sample"] = layers()
    iface.messageBar().clearWidgets()


def answered(name):
    yield from settled(name)
    page = explorer().ask
    facts = page.profile.summary["selection"]
    seen[name] = {
        "title": page.answer.title.text(),
        "sentences": page.answer.headline.text(),
        "charts": page.answer.charts.count() // 2,
        "layers": layers(),
        **{own: facts[own] for own in ("cards", "commuters")},
    }


def ask():
    page, result = explorer().ask, explorer().opened_result.result
    index, zones = page.opened.profiler.index, result.tables["zones"]
    busiest = zones.rows["workers"].idxmax()
    middle = zones.geometry[busiest].representative_point()
    page.buttons["area"].click()
    for east, north in ((-1500, -1500), (1500, -1500), (1500, 1500), (-1500, 1500)):
        click(middle.x + east, middle.y + north)
    click(middle.x, middle.y, Qt.MouseButton.RightButton)
    yield from answered("ask-corners")
    drag(middle.buffer(1500).exterior.coords)
    yield from answered("ask-area")
    page.save_to(FOLDER)
    yield from until(lambda: any("The profile is in" in text for text in messages()))
    yield from picture("ask-saved")
    iface.messageBar().clearWidgets()

    page.buttons["zone"].click()
    click(middle.x, middle.y)
    yield from answered("ask-zone")
    seen["ask-zone"]["in_table"] = int(zones.rows["workers"][busiest])
    profiles = result.tables["load_profiles"]
    link = profiles.rows.loc[profiles.rows["riders"].idxmax()]
    beside = profiles.geometry[link.name].offset_curve(-60).interpolate(0.5, normalized=True)
    iface.mapCanvas().setExtent(QgsRectangle(*beside.buffer(7000).bounds))
    for gesture in ("line", "link"):
        page.buttons[gesture].click()
        click(beside.x, beside.y)
        yield from answered(f"ask-{gesture}")
    seen["clicked"] = {name: link[name] for name in ("line", "from_name", "to_name")}
    page.combine.click()
    page.buttons["stop"].click()
    click(*index.dataset.stops.xy[list(index.dataset.stops.stop_id).index(link["from_stop"])])
    yield from answered("ask-combined")
    explorer().published.click()
    yield from answered("ask-published")
    explorer().published.click()
    yield from settled("ask-exact")
    page.clear.click()
    explorer().canvas.zoom(shapely.total_bounds(zones.geometry))


def explore():
    page = explorer().maps
    explorer().pages.setCurrentWidget(page)
    page.segments.setCurrentRow(2)
    yield from picture("segment")
    seen["segment"] = layers()
    page.segments.setCurrentRow(0)
    page.pick.click()
    zones = page.opened.result.tables["zones"]
    zone = zones.rows.loc[zones.rows["workers"].idxmax()]
    click(*zones.geometry[zone.name].representative_point().coords[0])
    yield from picture("zone")
    matrix = page.opened.result.tables["matrix"].rows.query("segment == 0")
    seen["zone"] = {
        "listed": [int(page.inward.item(row, 1).text()) for row in range(page.inward.rowCount())],
        "in_matrix": sorted(matrix["commuters"][matrix["work_zone"] == zone["zone_id"]].tolist(), reverse=True),
        "has_total": f"{zone['workers']:,}" in page.status.text(),
        "is_outlined": zone["zone_name"] in layers(),
    }
    seen["exact"] = {"says": explorer().which.text()}
    explorer().published.click()
    yield from settled("as-published")
    listed = [int(page.inward.item(row, 1).text()) for row in range(page.inward.rowCount())]
    seen["published"] = {"says": explorer().which.text(), "listed": listed}


def analyse_a_second_city(parameters):
    """Through the menu's own form, with the sample city still on show."""
    choose("Analyse my data")
    form = dialog("Analyse my data")
    form.fields["RECORDS"].setFilePath(parameters["RECORDS"][0])
    seen["proposed"] = form.fields["OUTPUT"].filePath()
    form.fields["OUTPUT"].setFilePath(str(FOLDER / "second"))
    form.fields["COUNTRY"].setText("Mexico")
    press("Analyse", form)
    yield from until(form.isVisible)
    seen["refused"] = form.problem.text()
    form.fields["STOPS"].setParameterValue(parameters["STOPS"], QgsProcessingContext())
    yield from picture("menu-form", form)
    explorer().pages.setCurrentIndex(0)
    press("Analyse", form)
    yield from until(lambda: any("cards commute" in text for text in messages()))
    yield from settled("second-city")
    homes = project.mapLayersByName("Where commuters live")[0]
    seen["second"] = {
        "folder": Path(explorer().folder.filePath()).name,
        "residents": homes.aggregate(Qgis.Aggregate.Sum, "residents")[0],
        "in_view": iface.mapCanvas()
        .extent()
        .contains(iface.mapCanvas().mapSettings().layerExtentToOutputExtent(homes, homes.extent()).center()),
        "messages": messages(),
    }
    iface.messageBar().clearWidgets()


def follow_the_toolbox(parameters):
    yield from analyse(parameters, "toolbox")
    yield from settled("followed")
    seen["followed"] = {"folder": Path(explorer().folder.filePath()).name, "visible": visible_layers()}
    explorer().close()
    seen["after_closing"] = {"layers": layers(), "visible": visible_layers()}


def explore_every_map(folder, name):
    explorer().show()
    explorer().show_folder(folder)
    yield from until(lambda: not explorer().is_busy)
    page, seen[name] = explorer().maps, {}
    explorer().pages.setCurrentWidget(page)
    for index in filter(page.map.itemData, range(page.map.count())):
        page.map.setCurrentIndex(index)
        page.map.activated.emit(index)
        seen[name][page.map.currentText()] = project.mapLayer(explorer().canvas.layer_ids[-1]).featureCount()
    seen[f"{name}-themes"] = len(page.opened.themes)
    yield from picture(name)
    explorer().pages.setCurrentIndex(0)
    seen[f"{name}-asks"] = explorer().ask.answer.headline.text()
    explorer().close()


def analyse(parameters, name):
    qgis.utils.plugins["commuter_patterns"].desktop.analyse_with_all_settings(parameters)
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
    if name == "again":
        # QGIS's own notice of the finished task lies on top for some seconds.
        yield from until(lambda: iface.messageBar().currentItem().title() == "Commuter Patterns")
        press("Show as published")
        yield from settled("offered")
        seen["offered"] = {"says": explorer().which.text(), "messages": messages()}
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
    window.resize(1500, 950)
    yield from try_the_sample_city()
    yield from ask()
    yield from explore()
    parameters = json.loads((FOLDER / "parameters.json").read_text())
    support = parameters.pop("support")
    yield from analyse_a_second_city(parameters)
    yield from follow_the_toolbox(parameters)
    yield from explore_every_map(FOLDER / "released", "released")
    sys.path.append(support)
    sys.modules["commuter_patterns.core.analyses"].ANALYSES.append("toy")
    for name in ("closed", "cancelled", "again"):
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
