"""How good the records were, and what to do about each flaw."""

from collections.abc import Mapping
from typing import Any

from ..base.messages import fixed, say
from ..model.dataset import Dataset
from ..model.facts import RecordFacts

ADVICE = {
    "unreadable": say("These rows have more values than the header. Export again with quotes round text."),
    "no_card": say("Usually cash fares or paper tickets. Their riders are missing from every count."),
    "no_time": say("Their time is empty or in another pattern. If there are many, give time_format in a format file."),
    "no_travel": say(
        "Top-ups, purchases and the like. If there are too many, check the codes under rows in the format."
    ),
    "exit_without_entry": say("Usual at the start of an export. Many elsewhere mean that entries are missing."),
    "outside_dates": say("Give FIRST_DATE and LAST_DATE to analyse another period."),
    "same_stop": say("The rider left where they entered. Nothing to do."),
    "repeat": say("A second tap, or a companion's fare. Near half of all rows, the same export was given twice."),
    "too_many_legs": say(
        "Staff cards, or one id shared by many tickets. Raise MAX_DAILY_LEGS if these are real riders."
    ),
}


def data_quality(facts: RecordFacts) -> list[dict[str, Any]]:
    """Return the report's rows on data quality: the rows kept, those dropped by reason, and the legs' weaknesses."""
    legs, inferred = facts["legs"], sum(facts.get("inferred_ends", {}).values())

    without_stop = facts.get("legs_without_stop", 0)

    def row(finding: str, count: int, of: str, advice: str) -> dict[str, Any]:
        whole = facts["rows_read"] if of == "rows" else legs
        return {"finding": finding, "count": count, "of": of, "share": round(count / whole, 5), "what_to_do": advice}

    rows = [row(say("Kept"), facts["rows_kept"], say("rows"), "")]
    rows += [
        row(say("Dropped: {reason}", reason=fixed(reason.replace("_", " "))), count, say("rows"), ADVICE[reason])
        for reason, count in facts["rows_dropped"].items()
    ]
    weaknesses = [
        row(
            say("Boarded with no stop recorded"),
            without_stop,
            say("legs"),
            say("These count as travel and are on no map. Ask for an export with their stops or coordinates."),
        ),
        row(
            say("Boarded at an unknown place"),
            facts["legs_from_unknown_place"] - without_stop,
            say("legs"),
            say(
                "These count as travel and are on no map. Add or respell the stops listed in "
                "private/unmatched-stops.xlsx."
            ),
        ),
        row(say("End inferred"), inferred, say("legs"), inference_advice(facts.get("inference_check"))),
        row(
            say("End unknown"),
            legs - facts["legs_with_recorded_end"] - inferred,
            say("legs"),
            say("No exit was recorded, and none could be inferred. Boardings and routines can still show a commute."),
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
        say(
            "Many legs have no stop in the records. An export with their stops or coordinates would settle them."
        ): without_stop,
        say("Many legs are at stops without a position. Matching more stops would settle them."): unplaced
        - without_stop,
        say("Lines or stops that they use are missing on most days. A whole export would settle them."): missed,
        say("They often board only once a day, with no exit. An export with exits would settle them."): exitless,
    }
    advice = max(causes, key=causes.__getitem__)
    if causes[advice] >= 0.005 * facts["legs"]:
        return advice
    return say("Their own rides lack stops or exits, which few others do.")


def inference_advice(check: Mapping[str, float] | None) -> str:
    if not check:
        return say(
            "Too few exits are recorded to test the inference on. Trust homes and workplaces more than single rides."
        )
    return say(
        "With {legs:,} recorded ends hidden, {inferred_share:.0%} were inferred, and {right_share:.0%} of "
        "all were put within 500 m of the true one.",
        legs=check["legs"],
        inferred_share=check["inferred_share"],
        right_share=check["right_share"],
    )


def balance_sentence(facts: RecordFacts) -> str:
    dropped = [
        say("{rows:,} {reason}", rows=rows, reason=fixed(reason.replace("_", " ")))
        for reason, rows in facts["rows_dropped"].items()
    ]
    kept = say("Of {read:,} rows, {kept:,} were kept.", read=facts["rows_read"], kept=facts["rows_kept"])
    return kept + (say(" Dropped: {dropped}.", dropped=dropped) if dropped else "")
