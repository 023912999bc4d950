"""The base map as a picture for the projects, which so need no path, address or key of the user's."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsMapSettingsUtils, QgsRasterLayer

from ...core.base.job import Job
from ...core.base.languages import Language
from ...core.base.messages import say
from ...core.model.result import Result
from ...core.render.findings import all_themes, main_maps
from ...core.render.framing import Frame, frame_for
from .basemap import BaseMap
from .drawing import map_settings, png_of

BASE_PICTURE, PIXELS = "basemap.png", 1800


@dataclass(frozen=True)
class BasePicture:
    path: Path
    crs: QgsCoordinateReferenceSystem
    credit: str

    def layer(self, language: Language) -> QgsRasterLayer:
        layer = QgsRasterLayer(str(self.path), " ".join([language(say("Base map")), self.credit]).strip(), "gdal")
        layer.setCrs(self.crs)
        layer.serverProperties().setAttribution(self.credit)
        return layer


def write_base_picture(path_of: Callable[[str], Path], public: Result, base: BaseMap, job: Job) -> BasePicture | None:
    """The picture covers the three main maps. Their frames come from public figures, since it is handed on."""
    frames = [frame_for(public.tables, theme).bounds for theme in all_themes(public) if theme.name in main_maps(public)]
    corners = np.reshape(frames, (-1, 2))
    settings = map_settings(public.tables, Frame((*corners.min(axis=0), *corners.max(axis=0))), PIXELS, 1)
    if not (picture := base.picture(settings, job)):
        return None
    path = path_of(BASE_PICTURE)
    path.write_bytes(png_of(picture))
    path.with_suffix(".pgw").write_text(QgsMapSettingsUtils.worldFileContent(settings), encoding="ascii")
    return BasePicture(path, settings.destinationCrs(), base.credit)
