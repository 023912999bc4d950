"""The core's maps as QGIS styles, pictures, a project and a layout."""
