"""The science, free of QGIS and Qt. docs/contributing.md gives the order in which its packages may import one another."""
