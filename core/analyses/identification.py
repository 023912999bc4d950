"""How commuters were told from other riders, and how well: the survey's check and the classifiers' scores."""

from typing import cast

from ..base.job import Job
from ..model.figures import Figures
from ..model.table import Role
from ..riders.verdicts.surveycheck import CheckedSurvey
from .contract import Analysis


class Identification(Analysis):
    TITLE = "Who counts as a commuter"
    IN_APPENDIX = True
    TABLES = ("survey_check", "classifiers", "contributions")
    NEEDS = ("survey",)
    RUNS_ALONE = True

    def finish(self, job: Job) -> list[Figures]:
        survey = cast(CheckedSurvey, self.subject.survey)
        tables = [survey.outcomes()]
        if self.dataset.settings.compare_classifiers or "classifiers" in self.subject.wanted:
            # Imported here because scikit-learn takes a second to load, and a run without a survey does not need it.
            from ..riders.verdicts.rivals import compare_classifiers

            tables += compare_classifiers(survey.usable(), self.dataset, job)
        return [Figures.given(table, Role.CITYWIDE) for table in tables]


ANALYSIS = Identification
