"""The settings of a scenario. Nothing heavy is imported, so QGIS can list them at once."""

from ...model.settings import Setting

KMH = Setting(
    "new_kmh",
    20.0,
    "Speed of a new line (km/h)",
    "Its average along the line as drawn, with its stops. For lines that have no field kmh.",
    (3, 300),
)
HEADWAY = Setting("new_headway", 10.0, "Headway of a new line (min)", "For lines that have no field headway.", (1, 240))
HOURS = Setting(
    "new_hours", "5-24", "Hours of a new line", 'For lines that have no field hours. Write them as in "6-9, 16-19".'
)
JOURNEYS = Setting(
    "journeys",
    200_000,
    "Journeys to time",
    "Beside the commutes, about so many of all riders' journeys are drawn and timed. 0 leaves them out.",
    (0, 5_000_000),
)
