"""The way to work of each fifth of the commuters, split by a figure of the areas where they live."""

import numpy as np

from ..base.arrays import UNKNOWN, look_up
from ..base.job import Job
from ..base.messages import paragraph, say
from ..base.partitions import Columns, concatenate
from ..model.fifths import FIFTH_NAMES
from ..model.figures import Figures, Grouping, label
from ..model.result import Result
from .burden import MEASURED, burden_columns
from .contract import Analysis, Subject
from .part import Part

ABOUT_ZONES = say(
    "This describes the areas where commuters live, and not the people: a rich area has poor residents too."
)
# A smaller gap between the lowest and the highest fifth is not worth a sentence.
NOTABLE_GAP = 0.1


class Equity(Analysis):
    TITLE = "Equity"
    TABLES = ("equity",)
    PLACES_LEGS = True
    NEEDS = ("legs", "fifths")

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.ways: list[Columns] = []

    def add(self, part: Part) -> None:
        self.ways.append(part.ways_to_work)

    def finish(self, job: Job) -> list[Figures]:
        ways, fields, size = concatenate(self.ways), self.subject.fifths, len(FIFTH_NAMES) + 1
        by_field = []
        for fifths in fields.values():
            fifth = look_up(fifths.of_stop, ways["home_stop"])
            by_field.append(
                burden_columns(Grouping(np.where(fifth == UNKNOWN, size - 1, fifth), ways["card_key"], size), ways)
            )
        columns = {
            "field": label("Split by", np.repeat(np.array(list(fields), object), size)),
            "fifth": label("Fifth", [*FIFTH_NAMES, say("No value")] * len(fields)),
            "lowest": label("From", np.concatenate([[*own.lowest, np.nan] for own in fields.values()])),
            "highest": label("To", np.concatenate([[*own.highest, np.nan] for own in fields.values()])),
            **{name: first.followed_by([own[name] for own in by_field[1:]]) for name, first in by_field[0].items()},
        }
        title = say("The way to work, by fifths of the commuters")
        return [
            Figures(
                "equity",
                title,
                columns,
                paragraph(ABOUT_ZONES, MEASURED),
                listed_by=["commuters"],
            )
        ]

    @staticmethod
    def findings(result: Result) -> list[str]:
        sentences: list[str] = []
        for field, rows in result.tables["equity"].rows.groupby("field", sort=False):
            low, high = rows.set_index("fifth")["minutes"].reindex([FIFTH_NAMES[0], FIFTH_NAMES[-1]])
            # Where a middle fifth has it worst, the two ends would suggest a slope that is not there.
            is_slope = max(low, high) >= rows["minutes"][rows["fifth"].isin(FIFTH_NAMES)].max()
            if is_slope and abs(low - high) >= max(NOTABLE_GAP * min(low, high), 2):
                sentences.append(
                    say(
                        "Commuters from the areas lowest in {field} ride {low:.0f} minutes to work, and those from the "
                        "highest {high:.0f}. That compares areas, not people.",
                        field=field,
                        low=low,
                        high=high,
                    )
                )
        return sentences

    @staticmethod
    def leads(result: Result) -> list[str]:
        return Equity.findings(result)[:1]


ANALYSIS = Equity
