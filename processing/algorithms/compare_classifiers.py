from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.settings import settings_of
from .. import parameters
from ..algorithm import Algorithm

if TYPE_CHECKING:
    from ..call import Call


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
        from ...core import steps
        from ...core.commuters.comparison import compare_classifiers
        from ...core.commuters.summaries import riders_table
        from .. import mapping, reading

        cards, survey = call.table("CARDS", "indicators"), reading.survey(call)
        with call.job() as job:
            with job.stage(None, 0.1):
                classifier, checked = steps.learn(survey, cards.cards(job), cards.study, job)
            with job.stage(None, 0.1):
                sums = steps.give_verdicts(cards.cards(job), cards.study, classifier, job)[2]
            tables = [
                *compare_classifiers(checked.usable(), cards.study, job),
                riders_table(sums, call.settings.min_cards, checked),
            ]
        outputs = {"OUTPUT": "classifiers", "CONTRIBUTIONS": "contributions", "RIDERS": "riders"}
        return mapping.write_outputs(call, {table.name: table for table in tables}, {}, **outputs)
