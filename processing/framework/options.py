"""The title and help of each of the core's settings."""

from __future__ import annotations

OPTIONS = {
    "group_metres": ("Stops join a group within (m)", "Stops this close to one another count as one place."),
    "group_span_metres": ("Widest stop group (m)", "A group with two stops farther apart than this is cut."),
    "grid_metres": (
        "Grid for coordinates (m)",
        "Records with coordinates and no stop ids get stops on a grid of this size.",
    ),
    "time_zone": (
        "Time zone of the city",
        "An IANA name such as America/New_York. Needed only for times in UTC or epoch numbers.",
    ),
    "times_in_utc": ("Times are in UTC", "For times that are in UTC and do not say so. Give the time zone too."),
    "utc_modes": (
        "Modes whose times are in UTC",
        "For an export in which only some modes' times are in UTC. Separated by commas. Give the time zone too.",
    ),
    "service_dates": (
        "Dates are service dates (yes or no)",
        "Yes if a ride after midnight bears the date of the evening before. Left empty, the records decide.",
    ),
    "check_records": (
        "Check the records for gaps",
        "Leave out days that are incomplete or look like holidays, allow for missing lines and stops, and refuse samples "
        "of rows, changing ids and times that do not look local. Switch it off only for records that you know to be whole.",
    ),
    "repeat_seconds": ("Repeat within (s)", "A leg that repeats the card's last stop and route this soon is dropped."),
    "max_daily_legs": (
        "Most legs in a day",
        "A card with more on some day is a staff card or a shared id, and is dropped.",
    ),
    "max_ride_hours": ("Longest ride (h)", "A later alighting time becomes unknown, and a later exit is not paired."),
    "max_unreadable_percent": (
        "Most unreadable rows (%)",
        "With more than this the run stops, since the city would look smaller than it is.",
    ),
    "day_start_hour": ("A service day begins at (hour)", "Earlier rides belong to the day before."),
    "holidays": ("Holidays", "Dates that are no working days, such as 2025-05-01, separated by commas."),
    "country": (
        "Country, for public holidays",
        "An ISO code such as CN, GB-SCT or ES-Barcelona. It adds public holidays and make-up working days.",
    ),
    "makeup_days": ("Make-up working days", "Weekend dates that were working days, separated by commas."),
    "weekend": ("Weekend", "The days of the week that are no working days, or none."),
    "first_date": ("First date", "The first service day to analyse, such as 2025-05-01."),
    "last_date": ("Last date", "The last service day to analyse."),
    "quiet_day_percent": ("Leave out working days under (%)", "As a share of the busiest working day's boardings."),
    "max_working_days": (
        "Longest period (working days)",
        "Longer records are cut to their latest days, unless dates are given.",
    ),
    "latest_working_days": ("Working days kept of a longer period", "How many of the latest are then analysed."),
    "infer_exits": ("Infer missing exits", "Give legs without an exit their likeliest end."),
    "walk_metres": (
        "Longest walk (m)",
        "How far from the next boarding a route's stop may be, to be taken as the exit.",
    ),
    "transfer_minutes": ("Transfer within (min)", "From one leg's alighting to the next one's boarding."),
    "transfer_minutes_no_exit": (
        "Transfer within, with no exit time (min)",
        "From one leg's boarding to the next one's.",
    ),
    "transfer_metres": ("Transfer within (m)", "From where one leg ends to where the next begins."),
    "morning_end_hour": (
        "Morning ends at (hour)",
        "A day's only journey is a first before this hour, and a last from it.",
    ),
    "near_metres": ("At home or work within (m)", "A stop this close counts as there, even in another group."),
    "night_min_stays": (
        "Night work: fewest shifts",
        "Home and workplace are swapped only after this many long stays at the supposed home.",
    ),
    "night_shift_hours": ("Night work: shortest shift (h)", "A stay counts as a shift when it is longer than this."),
    "night_long_hours": ("Night work: too long for a shift (h)", "Stays longer than this suggest a real home."),
    "night_long_percent": (
        "Night work: most overlong stays (%)",
        "With more than this share of them, nothing is swapped.",
    ),
    "commute_percent": (
        "Rule: commutes on (% of working days)",
        "Without a survey or a model, a card commutes from this share up.",
    ),
    "part_week_from_percent": (
        "Part week from (% of working days)",
        "A part-week worker is at the workplace at least this often.",
    ),
    "part_week_to_percent": ("Part week up to (% of working days)", "And in no week more often than this."),
    "min_known_journeys": ("Rule: fewest journeys with both ends", "A frequent rider with fewer is undetermined."),
    "min_working_days": ("Fewest working days", "A shorter period cannot show regularity, and is refused."),
    "excluded_types": (
        "Card types that never commute",
        "Separated by commas. They stay in the totals. Give none to exclude no type.",
    ),
    "check_survey": (
        "Check the survey against the records",
        "Set aside responses whose days, trips, stations or times the records contradict.",
    ),
    "segments": (
        "Number of segments",
        "0 chooses the smallest number that fits well and repeats on separate halves of the commuters.",
    ),
    "max_segments": ("Most segments to try", "The top of the range that is tried when the number is chosen."),
    "ring_km": ("Distance rings (km)", "In place of regions: radii such as 3, 6, 10, round the centre."),
    "population_is_density": ("Population is per km²", "The population field holds a density, and not a count."),
    "zone_classes": ("Number of zone classes", "K-means makes this many."),
    "min_density": (
        "Leave out zones under (people per km²)",
        "Parks, farmland and industry would otherwise form classes.",
    ),
    "corridor_metres": (
        "Ends of a corridor (m)",
        "The width of the hexagons within which commuters could share one stop.",
    ),
    "direct_kmh": ("Speed of a direct service (km/h)", "Its average along the road, with its stops."),
    "ordinary_kmh": (
        "Speed of today's services (km/h)",
        "For journeys without an exit time. "
        "Their last leg, and the direct service, are both taken to run at this speed.",
    ),
    "detour": ("Road distance over straight line", "How much longer the way by road is."),
    "top_corridors": ("Corridors to keep", "How many of those with the most to save."),
    "max_excess_zones": (
        "Most zones for excess commuting",
        "More are merged into hexagons, since the work grows with their square.",
    ),
    "move_metres": ("A move is over (m)", "How far a home or workplace must shift to count."),
    "title": ("Title", "For the report and the print layout, such as the city's name."),
    "compare_classifiers": (
        "Compare classifiers",
        "With a survey, also tune five rivals and score two rules, which takes longer.",
    ),
    "sample_cards": ("Cards to draw", "A seeded sample, half of them commuters, whose month is drawn under private/."),
    "min_cards": (
        "Smallest count to publish",
        "Counts of cards under this are withheld from everything that can be handed on.",
    ),
    "top_routes": ("Routes to keep", "How many of the busiest, for everyone and for each segment."),
    "table_encoding": (
        "Encoding of text tables",
        "For stops, surveys and other CSV files that are not UTF-8, such as gb18030 or cp1252.",
    ),
    "seed": ("Random seed", "The same inputs and seed give the same results."),
    "threads": ("Threads", "0 uses every core that the memory limit allows."),
    "memory_mb": ("Memory limit (MB)", "The run sizes its threads and its database to stay under this."),
}
# All others are advanced.
EVERYDAY = (
    "direct_kmh",
    "move_metres",
    "title",
    "sample_cards",
    "zone_classes",
    "holidays",
    "country",
    "segments",
    "min_cards",
)
