from typing import Any

from ...core.model.settings import settings_of
from ..framework import Algorithm, Call, parameters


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
            parameters.exact(),
            parameters.layer_output("OUTPUT", "Classifiers compared", "A row a method."),
            parameters.extra_output("CONTRIBUTIONS", "What each indicator contributes", "A row an indicator."),
            parameters.extra_output("RIDERS", "Respondents beside all cards", "Mean indicators of each."),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ...core import analyses
        from ...core.analyses.contract import Subject
        from ...core.riders.commuters import gather_commuters
        from ...core.riders.verdicts.judging import give_verdicts, learn
        from ..framework.analysing import result_of, write_outputs
        from ..inputs import reading

        table, survey = call.table("CARDS", "indicators"), reading.survey(call)
        with call.job() as job:
            with job.stage(None, 0.2):
                classifier, checked = learn(survey, table.cards(job), table.dataset, job)
                cards, dataset = give_verdicts(table.cards(job), table.dataset, classifier, job)
            subject = Subject(dataset, cards, gather_commuters(cards, 0, job), survey=checked, wanted=["classifiers"])
            result = result_of(call, analyses.load(".rider_groups", ".identification"), subject, job)
        return write_outputs(call, result, OUTPUT="classifiers", CONTRIBUTIONS="contributions", RIDERS="riders")
