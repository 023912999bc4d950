"""What the dialog calls our columns and kinds of row."""

from ...core.ingest.records.proposal import ROUTE_IN_STOP

ROLES = {
    "card_id": "Card",
    "board_time": "Time, or boarding time",
    "board_stop": "Stop, or boarding stop",
    "alight_time": "Alighting time",
    "alight_stop": "Alighting stop",
    "route": "Route",
    "mode": "Mode",
    "card_type": "Card type",
    "vehicle": "Vehicle",
    "board_lat": "Latitude",
    "board_lon": "Longitude",
    "alight_lat": "Alighting latitude",
    "alight_lon": "Alighting longitude",
    "trip": "Trip in the timetable",
    "direction": "Direction",
    "party": "Riders paid for",
    "sequence": "Order of rides with the same time",
}
POSITION_ROLES = {
    "vehicle": "Vehicle",
    "board_time": "Time, or arrival time",
    "board_lat": "Latitude",
    "board_lon": "Longitude",
    "board_stop": "Stop, if no coordinates",
    "alight_time": "Departure time, if any",
}
KINDS = {
    "ride": "A ride",
    "entry": "An entry",
    "exit": "An exit",
    "transfer_ride": "A ride after a transfer",
    "transfer_entry": "An entry after a transfer",
    "shared_card": "A card that people share",
    "no_travel": "No travel",
}
VALUE_KINDS = KINDS | {ROUTE_IN_STOP: "A ride, with its route as the stop"}
