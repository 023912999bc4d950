from typing import Any

from ...core.model.settings import settings_of
from ..framework import Algorithm, Call, parameters


class CheckSurvey(Algorithm):
    """Joins a survey to its respondents' cards, and sets aside responses that the records contradict.

    Besides card_id and commuter, it reads any of days_per_week, trips_per_week, home_station, work_station,
    first_departure and last_departure, and compares each with the card's travel. It never looks at whether the
    respondent says that they commute. Repeated ids and unknown cards are set aside too, each with its reason.

    "Train classifier" makes the same check by itself, and gives its scores both with and without it. The output names
    cards, so keep it private.
    """

    TITLE = "Check survey"
    GROUP = "identify"
    TAGS = "questionnaire,validate,join,responses"

    def declare(self) -> list[Any]:
        return [
            parameters.cards("Regularity indicators"),
            parameters.survey(),
            *parameters.settings("excluded_types", "table_encoding", *settings_of("machine")),
            parameters.file_output(
                "OUTPUT", "Checked responses", "Each with its card's indicators.", "Excel (*.xlsx);;CSV (*.csv)"
            ),
            *parameters.figures(
                KEPT="Responses kept",
                SET_ASIDE="Responses set aside",
                HOME_AGREEMENT="Share of homes within 1 km of the stated station",
                WORK_AGREEMENT="Share of workplaces within 1 km of the stated station",
            ),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ...core.render.spreadsheet import write_spreadsheet
        from ...core.riders.verdicts.surveycheck import check_survey
        from ..inputs import reading

        cards, survey = call.table("CARDS", "indicators"), reading.survey(call)
        with call.into_file() as (path, job):
            checked = check_survey(survey, cards.cards(job), cards.dataset, job)
            write_spreadsheet(path, [checked.private_table()])
        outcomes, facts = checked.outcomes(), checked.facts
        for outcome, responses in outcomes.rows.itertuples(index=False):
            call.feedback.pushInfo(f"{outcome}: {responses:,}")
        call.feedback.pushInfo(outcomes.note)
        agreement = {name.upper(): facts.get(name, {}).get("share") for name in ("home_agreement", "work_agreement")}
        set_aside = facts["responses"] - facts["kept"]
        return {"OUTPUT": str(call.output()), "KEPT": facts["kept"], "SET_ASIDE": set_aside, **agreement}
