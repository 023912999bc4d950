from typing import Any

from ...core.model.settings import settings_of
from ..framework import Algorithm, Call, parameters


class IdentifyCommuters(Algorithm):
    """Decides for each card whether it commutes.

    With a saved classifier, that decides. With a survey, one is trained first. With neither, a card commutes if it
    travels between its home and workplace on at least 45% of working days; no survey has checked that rule, so the
    log also gives the counts at 35% and 55%.

    Where a journey's ends are missing, the card's boardings and its routine can still show a commute. A frequent
    rider for whom they show nothing is left undetermined.
    """

    TITLE = "Identify commuters"
    GROUP = "identify"
    TAGS = "classify,rule,predict"

    def declare(self) -> list[Any]:
        return [
            parameters.cards("Regularity indicators"),
            parameters.model(),
            parameters.survey(optional=True),
            *parameters.settings(*settings_of("commuters", "survey", "general", "machine")),
            parameters.exact(),
            parameters.table_output("Cards with verdicts"),
            parameters.extra_output("RIDERS", "Commuters beside other riders", "The mean indicators of each."),
            parameters.extra_output(
                "CLASSES", "All riders by class", "One-off, occasional and so on, with their shares."
            ),
            parameters.extra_output("DAYS", "Days a week at the workplace", "Of commuters and part-week workers."),
            *parameters.figures(COMMUTERS="Commuters"),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ...core import analyses
        from ...core.analyses.contract import Subject
        from ...core.base.partitions import spool
        from ...core.model import steptables
        from ...core.render.findings import share_sentence
        from ...core.riders.commuters import gather_commuters
        from ...core.riders.verdicts.judging import give_verdicts, learn
        from ..framework.analysing import result_of, write_outputs
        from ..inputs import reading

        table, (survey, classifier) = call.table("CARDS", "indicators"), reading.survey_or_classifier(call)
        with call.into_file() as (path, job):
            with job.stage(None, 0.6):
                cards = spool(table.cards(job), job)
                if survey is not None:
                    classifier, _ = learn(survey, cards, table.dataset, job)
                cards, dataset = give_verdicts(cards, table.dataset, classifier, job)
                subject = Subject(dataset, cards, gather_commuters(cards, 0, job))
                result = result_of(call, analyses.load(".rider_groups"), subject, job)
            steptables.write_table(path, "commuters", cards, dataset, job)
        call.feedback.pushInfo(share_sentence(dataset.verdicts))
        outputs = write_outputs(call, result, RIDERS="riders", CLASSES="rider_classes", DAYS="days_a_week")
        return {"OUTPUT": str(call.output()), "COMMUTERS": dataset.verdicts["commuters"], **outputs}
