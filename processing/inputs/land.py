"""Detect swapped latitude and longitude with the world map that comes with QGIS."""

from pathlib import Path

from qgis.core import Qgis, QgsApplication, QgsFeatureRequest, QgsRectangle, QgsVectorLayer

from ...core.base.errors import InputError
from ...core.base.geodesy import Plane

# Far more than a coarse coastline, or a bay in the middle of a city, can explain.
OFFSHORE_DEGREES = 0.5


def refuse_swapped(centre: Plane, source: str) -> None:
    """Raise an error if the city lies in the open sea but would be on land with latitude and longitude swapped."""
    path = Path(QgsApplication.pkgDataPath(), "resources", "data", "world_map.gpkg")
    countries = QgsVectorLayer(f"{path}|layername=countries", "", "ogr", QgsVectorLayer.LayerOptions(False))

    def is_near_land(lon: float, lat: float) -> bool:
        request = QgsFeatureRequest(QgsRectangle(lon, lat, lon, lat).buffered(OFFSHORE_DEGREES))
        request.setFlags(Qgis.FeatureRequestFlag.ExactIntersect).setNoAttributes().setLimit(1)
        return bool(list(countries.getFeatures(request)))

    if not is_near_land(centre.lon, centre.lat) and is_near_land(centre.lat, centre.lon):
        raise InputError(
            f"The places in {source} lie in the open sea, round latitude {centre.lat:.2f}, longitude {centre.lon:.2f}. "
            "With latitude and longitude the other way round they are on land, so swap the two."
        )
