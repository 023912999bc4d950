"""The science, free of QGIS and Qt. Data flows records -> commuters -> segments -> places -> report."""
