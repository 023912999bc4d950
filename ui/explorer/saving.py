"""Save the dock's question as a profile, through the algorithm that does the same without a window."""

import itertools
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from qgis.core import Qgis

from ...core.analyses.selection.areas import folder_name
from ...core.analyses.selection.presentation import title_of
from ...core.analyses.selection.question import Question
from ...core.base.publishing import PRIVATE
from ...core.model.result import Result
from ...core.model.table import Table
from ...processing.framework.resources import tr
from ...processing.outputs.geopackage import memory_layer
from ..tasks import Tasks
from ..widgets import open_file


def save_profile(tasks: Tasks, question: Question, profile: Result, result_folder: Path, parent: Path) -> None:
    """Each profile gets a new folder, so that none replaces another."""
    name = folder_name(title_of(profile))
    folders = (parent / (f"{name}-{number}" if number > 1 else name) for number in itertools.count(1))
    parameters: dict[str, Any] = {own.name.upper(): getattr(question, own.name) for own in fields(question)}
    parameters |= {"RESULT": str(result_folder), "OUTPUT": str(next(own for own in folders if not own.exists()))}
    if question.area is not None:
        rows, kind = pd.DataFrame({"name": [question.area_name]}), question.area.geom_type
        table = Table("area", "Area", rows, "", np.array([question.area]), kind, profile.tables["zones"].crs)
        parameters["AREA"] = memory_layer(table, None)

    def offer(results: dict[str, Any]) -> None:
        page = Path(results["REPORT"])
        buttons = {
            tr("Open the page to hand on"): lambda: open_file(page),
            tr("Open the exact page"): lambda: open_file(page.parent / PRIVATE / page.name),
        }
        tasks.say(tr("The profile is in {}.").format(parameters["OUTPUT"]), Qgis.MessageLevel.Success, buttons)

    tasks.run("selectriders", parameters, offer)
