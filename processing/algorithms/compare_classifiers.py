from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.model.settings import settings_of
from ..framework import parameters
from ..framework.algorithm import Algorithm

if TYPE_CHECKING:
    from ..framework.call import Call


class CompareClassifiers(Algorithm):
    """Scores LightGBM on a survey beside five other classifiers and two rules.

    The rivals are K nearest neighbours, a support vector machine, a decision tree, a neural network and naive Bayes.
    All are tuned on the same folds by the same loss. The rules are this plugin's own and ten days of travel a month.

    Each gets F1 and AUC with 95% intervals, its confusion matrix, and its gap to LightGBM. On a thousand responses a
    gap under about 0.02 is noise.
    """

    TITLE = "Compare classifiers"
    GROUP = "identify"
    TAGS = "f1,auc,svm,knn,evaluation,importance"

    def declare(self) -> list[Any]:
        return [
            parameters.cards("Regularity indicators"),
            parameters.survey(),
            *parameters.settings("commute_percent", "excluded_types", *settings_of("survey", "general", "machine")),
            parameters.layer_output("OUTPUT", "Classifiers compared", "A row a method."),
            parameters.layer_output(
                "CONTRIBUTIONS", "What each indicator contributes", "A row an indicator.", optional=True
            ),
            parameters.layer_output(
                "RIDERS", "Respondents beside all cards", "Mean indicators of each.", optional=True
            ),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ...core.analyses.rider_groups import riders_table
        from ...core.riders.verdicts.judging import give_verdicts, learn
        from ...core.riders.verdicts.rivals import compare_classifiers
        from ..inputs import reading
        from ..outputs import mapping

        cards, survey = call.table("CARDS", "indicators"), reading.survey(call)
        with call.job() as job:
            with job.stage(None, 0.1):
                classifier, checked = learn(survey, cards.cards(job), cards.dataset, job)
            with job.stage(None, 0.1):
                sums = give_verdicts(cards.cards(job), cards.dataset, classifier, job)[2]
            tables = [
                *compare_classifiers(checked.usable(), cards.dataset, job),
                riders_table(sums, call.settings.min_cards, checked),
            ]
        outputs = {"OUTPUT": "classifiers", "CONTRIBUTIONS": "contributions", "RIDERS": "riders"}
        return mapping.write_outputs(call, {table.name: table for table in tables}, {}, **outputs)
