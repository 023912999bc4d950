"""How good the records were, and what to do about each flaw."""

from collections.abc import Mapping
from typing import Any

from ..model.dataset import Dataset
from ..model.facts import RecordFacts

ADVICE = {
    "unreadable": "These rows have more values than the header. Export again with quotes round text.",
    "no_card": "Usually cash fares or paper tickets. Their riders are missing from every count.",
    "no_time": "Their time is empty or in another pattern. If there are many, give time_format in a format file.",
    "no_travel": "Top-ups, purchases and the like. If there are too many, check the codes under rows in the format.",
    "exit_without_entry": "Usual at the start of an export. Many elsewhere mean that entries are missing.",
    "outside_dates": "Give FIRST_DATE and LAST_DATE to analyse another period.",
    "same_stop": "The rider left where they entered. Nothing to do.",
    "repeat": "A second tap, or a companion's fare. Near half of all rows, the same export was given twice.",
    "too_many_legs": "Staff cards, or one id shared by many tickets. Raise MAX_DAILY_LEGS if these are real riders.",
}


def data_quality(facts: RecordFacts) -> list[dict[str, Any]]:
    """Return the report's rows on data quality: the rows kept, those dropped by reason, and the legs' weaknesses."""
    legs, inferred = facts["legs"], sum(facts.get("inferred_ends", {}).values())

    without_stop = facts.get("legs_without_stop", 0)

    def row(finding: str, count: int, of: str, advice: str) -> dict[str, Any]:
        whole = facts["rows_read"] if of == "rows" else legs
        return {"finding": finding, "count": count, "of": of, "share": round(count / whole, 5), "what_to_do": advice}

    rows = [row("Kept", facts["rows_kept"], "rows", "")]
    rows += [
        row(f"Dropped: {reason.replace('_', ' ')}", count, "rows", ADVICE[reason])
        for reason, count in facts["rows_dropped"].items()
    ]
    weaknesses = [
        row(
            "Boarded with no stop recorded",
            without_stop,
            "legs",
            "These count as travel and are on no map. Ask for an export with their stops or coordinates.",
        ),
        row(
            "Boarded at an unknown place",
            facts["legs_from_unknown_place"] - without_stop,
            "legs",
            "These count as travel and are on no map. Add or respell the stops listed in private/unmatched-stops.xlsx.",
        ),
        row("End inferred", inferred, "legs", inference_advice(facts.get("inference_check"))),
        row(
            "End unknown",
            legs - facts["legs_with_recorded_end"] - inferred,
            "legs",
            "No exit was recorded, and none could be inferred. Boardings and routines can still show a commute.",
        ),
    ]
    return rows + [weakness for weakness in weaknesses if weakness["count"]]


def undetermined_advice(dataset: Dataset) -> str:
    """The remedy for the commonest reason why journeys cannot be placed."""
    facts = dataset.facts
    without_stop = facts.get("legs_without_stop", 0)
    unplaced = facts["legs_from_unknown_place"]
    without_end = facts["legs"] - facts["legs_with_recorded_end"] - sum(facts.get("inferred_ends", {}).values())
    missed = sum(gap.boardings for gap in dataset.gaps if not gap.is_replaced)
    # A missing exit counts for less, since the next boarding mostly makes up for it.
    exitless = (without_end - unplaced) / 10
    causes = {
        "Many legs have no stop in the records. An export with their stops or coordinates would settle them.": without_stop,
        "Many legs are at stops without a position. Matching more stops would settle them.": unplaced - without_stop,
        "Lines or stops that they use are missing on most days. A whole export would settle them.": missed,
        "They often board only once a day, with no exit. An export with exits would settle them.": exitless,
    }
    advice = max(causes, key=causes.__getitem__)
    if causes[advice] >= 0.005 * facts["legs"]:
        return advice
    return "Their own rides lack stops or exits, which few others do."


def inference_advice(check: Mapping[str, float] | None) -> str:
    if not check:
        return "Too few exits are recorded to test the inference on. Trust homes and workplaces more than single rides."
    return (
        f"With {check['legs']:,} recorded ends hidden, {check['inferred_share']:.0%} were inferred, and "
        f"{check['right_share']:.0%} of all were put within 500 m of the true one."
    )


def balance_sentence(facts: RecordFacts) -> str:
    dropped = ", ".join(f"{rows:,} {reason.replace('_', ' ')}" for reason, rows in facts["rows_dropped"].items())
    kept = f"Of {facts['rows_read']:,} rows, {facts['rows_kept']:,} were kept"
    return kept + (f". Dropped: {dropped}." if dropped else ".")
