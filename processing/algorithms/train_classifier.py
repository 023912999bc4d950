from typing import Any

from ...core.model.settings import settings_of
from ..framework import Algorithm, Call, parameters


class TrainClassifier(Algorithm):
    """Learns from a survey which indicators mark a commuter, with LightGBM.

    Four fifths of the responses tune the model by five-fold cross-validation, and the other fifth gives its scores.
    The saved model is then fitted on all of them. It holds no card id, and can be applied to other months.
    """

    TITLE = "Train classifier"
    GROUP = "identify"
    TAGS = "lightgbm,survey,model,machine learning"

    def declare(self) -> list[Any]:
        return [
            parameters.cards("Regularity indicators"),
            parameters.survey(),
            *parameters.settings("excluded_types", *settings_of("survey", "general", "machine")),
            parameters.file_output("OUTPUT", "Classifier", 'A model for "Identify commuters".', parameters.JSON),
            *parameters.figures(F1="F1 on the test part", AUC="AUC on the test part"),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ...core.riders.verdicts.judging import learn
        from ..inputs import reading

        cards, survey = call.table("CARDS", "indicators"), reading.survey(call)
        with call.into_file() as (path, job):
            classifier, _ = learn(survey, cards.cards(job), cards.dataset, job)
            classifier.save(path)
        scores = classifier.training["test"]
        return {"OUTPUT": str(call.output()), "F1": scores["f1"], "AUC": scores["auc"]}
