"""The colours of the maps and charts, all safe for colour-blind readers.

The ramps are ColorBrewer's. The segments' colours are Okabe and Ito's, then Paul Tol's.
"""

DENSITY = ("#ffffcc", "#c7e9b4", "#7fcdbb", "#41b6c4", "#2c7fb8", "#253494")
DISTANCE = ("#feebe2", "#fcc5c0", "#fa9fb5", "#f768a1", "#c51b8a", "#7a0177")
# Warm, so that blue lines stand out on it.
COUNTS = ("#ffffd4", "#fee391", "#fec44f", "#fe9929", "#d95f0e", "#993404")
BALANCE = ("#542788", "#998ec3", "#d8daeb", "#f4f1ea", "#fee0b6", "#f1a340", "#b35806")
# Classes are numbered by price, so they run along a ramp, from light to dark.
CLASSES = (
    *("#fff7bc", "#fee391", "#fec44f", "#fe9929", "#ec7014", "#d7402b"),
    *("#b5234f", "#8c1d6e", "#6a2a8a", "#53359a", "#3b3a8f", "#1f2a66"),
)
EVERYONE = "#1f3a5f"
SEGMENTS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255", "#999933", "#555555"),
    *("#44aa99", "#aa4499", "#117733", "#cc6677", "#ddcc77", "#6699cc", "#661100", "#ee3377", "#225555", "#000000"),
)
NONE, WITHHELD, OUTLINE = "#ffffff", "#8c8c8c", "#9aa3ab"
PURPOSE_COLOURS = {"Home to work": SEGMENTS[0], "Work to home": SEGMENTS[1], "Other": "#777777"}


def segment_colour(segment: int) -> str:
    return SEGMENTS[segment - 1] if segment else EVERYONE


def class_colour(number: int, classes: int) -> str:
    return CLASSES[round((number - 1) * (len(CLASSES) - 1) / max(classes - 1, 1))]


def tint(colour: str, white: float) -> str:
    """Mix a colour with a share of white."""
    return "#" + bytes(round(part + (255 - part) * white) for part in bytes.fromhex(colour[1:])).hex()
