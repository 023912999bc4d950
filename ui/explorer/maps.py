"""The page that shows every map of a result, by segment, and a zone's flows."""

from typing import Any

from qgis.core import QgsGeometry
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QComboBox, QLabel, QListWidget, QListWidgetItem, QPushButton, QVBoxLayout, QWidget

from ...core.render import views
from ...processing.framework.resources import tr
from ..widgets import Grid, picture, text_label
from .canvas import Canvas
from .opened import Opened
from .pointer import Pointer

WEEK_PIXELS = 300


class MapsPage(QWidget):
    opened: Opened

    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self.canvas, self.zone_id = canvas, None
        self.map, self.segments = QComboBox(maxVisibleItems=40), QListWidget(alternatingRowColors=True)
        self.map.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.pick, self.pointer = QPushButton(tr("Click a zone to see its flows"), checkable=True), Pointer(canvas.map)
        self.pointer.setButton(self.pick)
        self.status, self.outward, self.inward = text_label(), Grid(stretched=0), Grid(stretched=0)
        layout = QVBoxLayout(self)
        for widget in (self.map, self.segments, self.pick, self.status, self.outward, self.inward):
            layout.addWidget(widget, isinstance(widget, Grid | QListWidget))

        self.map.activated.connect(self.redraw)
        self.segments.currentRowChanged.connect(self.redraw)
        self.pick.clicked.connect(self._toggle_picking)
        self.pointer.clicked.connect(self._choose_zone)

    def take(self, opened: Opened, is_new: bool) -> None:
        shown, segment = (None, 0) if is_new else (self.map.currentData(), self.segments.currentRow())
        self.opened, self.zone_id = opened, None if is_new else self.zone_id
        self.map.clear()
        last = ""
        for name, analysis in opened.analysis_of_theme.items():
            if last and analysis != last:
                self.map.insertSeparator(self.map.count())
            self.map.addItem(opened.themes[name].title, name)
            last = analysis
        self.map.setCurrentIndex(self.map.findData(shown if shown in opened.themes else views.first_map(opened.result)))
        self.pick.setEnabled(opened.result.has_commuters)

        summary = opened.result.summary
        self.segments.blockSignals(True)
        self.segments.clear()
        self._list(tr("Everyone ({:,})").format(summary.get("commuters", summary["cards"])))
        for row, week in zip(
            opened.result.tables["segments"].rows.itertuples() if opened.weeks else (), opened.weeks, strict=False
        ):
            self._list(f"{row.segment} · {row.segment_name}" + (f" ({row.share:.0%})" if row.share > 0 else ""), week)
        self.segments.setCurrentRow(max(segment, 0))
        self.segments.blockSignals(False)

    def leave(self) -> None:
        self.canvas.map.unsetMapTool(self.pointer)

    def redraw(self) -> None:
        result, segment = self.opened.result, max(self.segments.currentRow(), 0)
        shown = views.map_views(result, self.opened.themes, self.map.currentData(), segment)
        zone = views.zone_with_id(result, self.zone_id)
        self.status.setText(" ".join(theme.note for _, theme in shown[:1] if theme))
        if zone is not None:
            flows = [views.zone_view(result, zone, segment, outward) for outward in (True, False)]
            shown = [views.zone_outline(result, zone), *flows, shown[-1]]
            self.status.setText(views.zone_sentence(result, zone, segment))
            titles = (tr("Its residents work in"), tr("Its workers live in"))
            for grid, title, (table, _) in zip((self.outward, self.inward), titles, flows, strict=True):
                grid.fill([title, tr("Commuters")], table.rows.to_numpy().tolist())
        for grid in (self.outward, self.inward):
            grid.setVisible(zone is not None)
        self.canvas.show(shown, result.is_exact)

    def _list(self, caption: str, week: bytes = b"") -> None:
        """Each caption stands above its own picture, in one row of the list."""
        item, card = QListWidgetItem(self.segments), QWidget()
        layout, title = QVBoxLayout(card), text_label(caption)
        title.setWordWrap(False)
        title.setStyleSheet("font-weight: bold")
        layout.addWidget(title)
        if week:
            layout.addWidget(QLabel(pixmap=picture(week, WEEK_PIXELS)))
        card.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        item.setSizeHint(card.sizeHint())
        item.setData(Qt.ItemDataRole.AccessibleTextRole, caption)
        self.segments.setItemWidget(item, card)

    def _choose_zone(self, point: QgsGeometry, _: Any) -> None:
        self.zone_id = views.zone_at(self.opened.result, self.canvas.on_plane(point))
        self.redraw()

    def _toggle_picking(self, on: bool) -> None:
        if on:
            self.canvas.map.setMapTool(self.pointer)
        else:
            self.leave()
            self.zone_id = None
            self.redraw()
