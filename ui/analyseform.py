"""The menu's short form for "Analyse commuters": records, network, zones, calendar and folder."""

from pathlib import Path
from typing import Any

from qgis.core import QgsApplication, QgsProcessingContext, QgsProject, QgsVariantUtils
from qgis.gui import QgsFileWidget, QgsGui, QgsProcessingGui, QgsProcessingParameterWidgetContext
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import (
    QCompleter,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QGroupBox,
    QLineEdit,
    QVBoxLayout,
    QWidget,
)

from ..core.ingest.publicholidays import country_names
from ..processing.framework.resources import tr
from .widgets import text_label

GROUPS = {
    "Records": ("RECORDS", "FORMAT", "STOPS"),
    "Network, if you have one": ("TIMETABLE", "LINES"),
    "Zones, if you have any": ("ZONES",),
    "Calendar": ("COUNTRY", "HOLIDAYS"),
    "Result": ("OUTPUT",),
}
SEVERAL_FILES = ("RECORDS", "TIMETABLE")
HINTS = {
    "FORMAT": "None for the standard columns, or TIDES",
    "TIMETABLE": "One or more GTFS feeds",
    "COUNTRY": "Such as Mexico, or GB-SCT",
    "HOLIDAYS": "Further days off, such as 2025-05-02",
}


class AnalyseForm(QDialog):
    """Both signals carry the parameters. Any that the form was given and does not show are passed on with them."""

    run_wanted, all_settings_wanted = pyqtSignal(dict), pyqtSignal(dict)

    def __init__(self, parent: QWidget, given: dict[str, Any]) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Analyse my data"))
        self.setMinimumWidth(680)
        self._given, self._context = given, QgsProcessingContext()
        self._context.setProject(QgsProject.instance())
        self._algorithm = QgsApplication.processingRegistry().createAlgorithmById("commuters:analyse")
        self.fields: dict[str, Any] = {}
        layout, self.problem = QVBoxLayout(self), text_label()
        for title, names in GROUPS.items():
            layout.addWidget(group := QGroupBox(tr(title)))
            rows = QFormLayout(group)
            for definition in map(self._algorithm.parameterDefinition, names):
                label = text_label(definition.description())
                label.setFixedWidth(170)
                rows.addRow(label, widget := self._widget_for(definition))
                widget.setToolTip(definition.help())
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.addButton(tr("Analyse"), QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.addButton(tr("All settings…"), QDialogButtonBox.ButtonRole.ResetRole).clicked.connect(self._show_all)
        buttons.accepted.connect(self._run)
        buttons.rejected.connect(self.reject)
        self.problem.setStyleSheet("color: #b00020")
        layout.addWidget(self.problem)
        layout.addWidget(buttons)
        self.fields["COUNTRY"].setCompleter(
            QCompleter(country_names(), self, caseSensitivity=Qt.CaseSensitivity.CaseInsensitive)
        )
        self.fields["RECORDS"].fileChanged.connect(self._propose_folder)
        self._proposed = ""
        self._propose_folder()

    def parameters(self) -> dict[str, Any]:
        values = self._given | {name: self._value(name) for name in self.fields}
        return {name: own for name, own in values.items() if not QgsVariantUtils.isNull(own) and own not in ("", [])}

    def refuse(self, text: str) -> None:
        self.problem.setText(text)
        self.show()

    def _widget_for(self, definition: Any) -> Any:
        name, value = definition.name(), self._given.get(definition.name())
        if definition.type() == "source":
            # Processing's own widget offers the project's layers, a file, and only the selected features.
            wrapper = QgsGui.processingGuiRegistry().createParameterWidgetWrapper(
                definition, QgsProcessingGui.WidgetType.Standard
            )
            where = QgsProcessingParameterWidgetContext()
            where.setProject(QgsProject.instance())
            wrapper.setWidgetContext(where)
            widget = wrapper.createWrappedWidget(self._context)
            wrapper.setParameterValue(value, self._context)
            self.fields[name] = wrapper
            return widget
        if definition.type() == "string":
            self.fields[name] = QLineEdit(value or "", placeholderText=tr(HINTS[name]))
            return self.fields[name]
        self.fields[name] = widget = QgsFileWidget()
        modes = QgsFileWidget.StorageMode
        widget.setStorageMode(
            modes.GetMultipleFiles
            if name in SEVERAL_FILES
            else modes.GetDirectory
            if name == "OUTPUT"
            else modes.GetFile
        )
        widget.lineEdit().setPlaceholderText(tr(HINTS.get(name, "")))
        paths = value if isinstance(value, list) else [value or ""]
        widget.setFilePath(" ".join(f'"{path}"' for path in paths) if len(paths) > 1 else paths[0])
        return widget

    def _value(self, name: str) -> Any:
        field = self.fields[name]
        if isinstance(field, QLineEdit):
            return field.text().strip()
        if not isinstance(field, QgsFileWidget):
            return field.parameterValue()
        paths = list(filter(None, QgsFileWidget.splitFilePaths(field.filePath())))
        return paths if name in SEVERAL_FILES else "".join(paths)

    def _propose_folder(self) -> None:
        """Propose a folder beside the records and named after them, unless the user has chosen one."""
        if (records := self._value("RECORDS")) and self._value("OUTPUT") in ("", self._proposed):
            path = Path(records[0])
            self._proposed = str(path.parent / f"{path.name.partition('.')[0].strip('*?') or 'records'}-result")
            self.fields["OUTPUT"].setFilePath(self._proposed)

    def _run(self) -> None:
        parameters = self.parameters()
        if "RECORDS" not in parameters or "OUTPUT" not in parameters:
            self.refuse(tr("Choose the records, and a folder for the result."))
            return
        self.problem.clear()
        self.hide()
        self.run_wanted.emit(parameters)

    def _show_all(self) -> None:
        self.all_settings_wanted.emit(self.parameters())
        self.close()
