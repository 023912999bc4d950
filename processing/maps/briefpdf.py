"""Draw the brief on two A4 pages. All positions and sizes are in millimetres."""

from pathlib import Path

from qgis.PyQt.QtCore import QBuffer, QIODevice, QMarginsF, QPointF, QRectF, Qt, qVersion
from qgis.PyQt.QtGui import QColor, QFont, QFontDatabase, QFontMetricsF, QImage, QPageSize, QPainter, QPdfWriter, QPen
from qgis.PyQt.QtSvg import QSvgRenderer

from ...core.base.job import Job
from ...core.base.languages import Language
from ...core.base.messages import say
from ...core.model.colours import EVERYONE, OUTLINE, WITHHELD
from ...core.model.maps import Band
from ...core.model.result import Result
from ...core.render.brief import Brief, brief_of
from ...core.render.page import DrawMap, MapPicture
from .drawing import DPI
from .styles import FONTS

LEFT, TOP, WIDTH, BOTTOM, GAP = 15, 14, 180, 285, 6
INK, GREY, PANEL = "#22282e", "#555e66", "#eef2f6"
DOTS_A_MM = 10
WRAPPED = Qt.TextFlag.TextWordWrap
SMALLEST_POINTS = 6


def write_brief(path: Path, result: Result, draw_map: DrawMap, job: Job) -> None:
    if result.language.code == "zh" and not has_chinese_font():
        job.listener.warn(
            "No font on this computer has Chinese characters, so the brief and the maps show empty boxes. Install Noto "
            "Sans CJK SC (fonts-noto-cjk on Debian and Ubuntu), and run this again."
        )
    # The file is built in memory, since Qt does not tell when the disk has filled.
    brief, file = brief_of(result), QBuffer()
    file.open(QIODevice.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(file)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF())
    writer.setResolution(round(25.4 * DOTS_A_MM))
    writer.setTitle(result.language(brief.title))
    painter = QPainter(writer)
    try:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        sheet = Sheet(painter, result.language)
        _first_page(sheet, brief, draw_map)
        writer.newPage()
        _second_page(sheet, brief, draw_map)
    finally:
        painter.end()
    path.write_bytes(bytes(file.data()))


def has_chinese_font() -> bool:
    # In Qt 6 the class has only static methods, and cannot be made.
    fonts = QFontDatabase if qVersion().startswith("6") else QFontDatabase()
    return bool(fonts.families(QFontDatabase.WritingSystem.SimplifiedChinese))


class Sheet:
    def __init__(self, painter: QPainter, language: Language) -> None:
        self.painter, self.language = painter, language

    def text(
        self,
        text: str,
        x: float,
        y: float,
        width: float,
        most: float,
        points: float,
        colour: str = INK,
        bold: bool = False,
    ) -> float:
        """Write a message, in smaller type if it would be over `most` high. Return where it ends."""
        shown, box = self.language(text), _dots(x, y, width, most)
        while (
            needed := self._measured(shown, box, points, bold)
        ).height() > box.height() or needed.width() > box.width():
            if (points := points * 0.95) < SMALLEST_POINTS:
                break
        self.painter.setPen(QColor(colour))
        self.painter.drawText(box, WRAPPED, shown)
        return y + min(needed.height() / DOTS_A_MM, most)

    def heading(self, text: str, x: float, y: float, width: float) -> float:
        return self.text(text, x, y, width, 7, 12, EVERYONE, bold=True) + 1

    def map(self, draw_map: DrawMap, name: str, caption: str, x: float, y: float, width: float, height: float) -> float:
        picture = draw_map(name, round(width / 25.4 * DPI), height / width)
        y = self.text(caption, x, self.heading(picture.theme.title, x, y, width), width, 10, 9, GREY) + 1.5
        self.painter.drawImage(_dots(x, y, width, height), QImage.fromData(picture.png.result()))
        self.painter.setPen(QPen(QColor(OUTLINE), 1))
        self.painter.drawRect(_dots(x, y, width, height))
        self._scale_bar(picture, x + 3, y + height - 3, width)
        y = (
            self.text(say("{credit}", credit=picture.credit), x, y + height, width, 3.5, 6.5, GREY)
            if picture.credit
            else y + height
        )
        return self._legend(picture, x, y + 1.5, width)

    def _scale_bar(self, picture: MapPicture, x: float, y: float, width: float) -> None:
        length, percent = picture.scale_bar()
        self.painter.fillRect(_dots(x - 1, y - 4.5, max(width * percent / 100, 10) + 2, 6), QColor(255, 255, 255, 200))
        self.painter.fillRect(_dots(x, y, width * percent / 100, 0.4), QColor(INK))
        self.text(say("{length}", length=length), x, y - 4, 30, 4, 7.5)

    def _legend(self, picture: MapPicture, left: float, y: float, width: float) -> float:
        y, x = self.text(say("{unit}", unit=picture.theme.heading), left, y, width, 5, 8, bold=True) + 0.5, left
        for band in picture.theme.legend:
            size = self._measured(band.label, _dots(0, 0, width, 5), 8, False).width() / DOTS_A_MM + 0.5
            if x + 6 + size > left + width:
                x, y = left, y + 4.3
            self._swatch(band, x, y)
            self.text(band.label, x + 6, y, size, 5, 8)
            x += size + 8.5
        return y + 4.3

    def _swatch(self, band: Band, x: float, y: float) -> None:
        if band.text in ("flow", "band"):
            thickness = max(band.width_mm, 0.2)
            self.painter.fillRect(_dots(x, y + 1.8 - thickness / 2, 5, thickness), QColor(band.colour))
            return
        self.painter.fillRect(_dots(x, y + 0.3, 5, 3), QColor("#f0f0f0" if band.text == "hatched" else band.colour))
        self.painter.setPen(QPen(QColor(WITHHELD), 1))
        self.painter.drawRect(_dots(x, y + 0.3, 5, 3))
        for step in range(3) if band.text == "hatched" else ():
            self.painter.drawLine(QPointF(x + step, y + 3.3) * DOTS_A_MM, QPointF(x + step + 3, y + 0.3) * DOTS_A_MM)

    def _measured(self, text: str, box: QRectF, points: float, bold: bool) -> QRectF:
        font = QFont()
        font.setFamilies(FONTS)
        font.setPointSizeF(points)
        font.setBold(bold)
        self.painter.setFont(font)
        return QFontMetricsF(font, self.painter.device()).boundingRect(box, WRAPPED, text)


def _first_page(sheet: Sheet, brief: Brief, draw_map: DrawMap) -> None:
    y = sheet.text(brief.title, LEFT, TOP, WIDTH, 18, 22, EVERYONE, bold=True)
    y = sheet.text(brief.source, LEFT, y + 1, WIDTH, 9, 9.5, GREY)
    y = sheet.text(brief.opening, LEFT, y + 3, WIDTH, 16, 10.5) + 5
    width = (WIDTH + 2) / len(brief.numbers) - 2
    for position, number in enumerate(brief.numbers):
        x = LEFT + position * (width + 2)
        sheet.painter.fillRect(_dots(x, y, width, 36), QColor(PANEL))
        sheet.text(number.figure, x + 2.5, y + 2, width - 5, 10, 20, EVERYONE, bold=True)
        sheet.text(number.caption, x + 2.5, y + 12, width - 5, 23, 9)
    y += 36 + GAP
    sheet.map(draw_map, *brief.maps[0], LEFT, y, WIDTH, BOTTOM - y - 32)


def _second_page(sheet: Sheet, brief: Brief, draw_map: DrawMap) -> None:
    half = (WIDTH - GAP) / 2
    ends = [
        sheet.map(draw_map, *own, LEFT + side * (half + GAP), TOP, half, half)
        for side, own in enumerate(brief.maps[1:])
    ]
    y = sheet.heading(brief.chart_title, LEFT, max(ends) + 4, WIDTH)
    chart = QSvgRenderer(brief.chart)
    height = WIDTH * chart.defaultSize().height() / chart.defaultSize().width()
    sheet.painter.save()
    sheet.painter.setFont(QFont())
    chart.render(sheet.painter, _dots(LEFT, y, WIDTH, height))
    sheet.painter.restore()

    y = sheet.heading(say("What to look into next"), LEFT, y + height + 3, WIDTH) if brief.leads else y + height
    each = (BOTTOM - 22 - y) / max(len(brief.leads), 1) - 1.5
    for number, lead in enumerate(brief.leads, 1):
        sheet.text(say("{number}.", number=number), LEFT, y, 6, each, 10, EVERYONE, bold=True)
        y = sheet.text(lead, LEFT + 6, y, WIDTH - 6, each, 10) + 1.5
    y = sheet.heading(say("How far to trust this"), LEFT, y + 2, WIDTH)
    sheet.text(brief.trust, LEFT, y, WIDTH, BOTTOM + 3 - y, 10)


def _dots(*box: float) -> QRectF:
    return QRectF(*(DOTS_A_MM * own for own in box))
