"""One run of an algorithm: its parameters as the core's types, and a safe place for its outputs."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsVariantUtils,
)

from ...core.analyses import all_settings
from ...core.base import publishing
from ...core.base.errors import CancelledError, InputError
from ...core.base.job import Job
from ...core.base.languages import CODES
from ...core.base.publishing import Staging
from ...core.model import steptables
from ...core.model.dataset import describe_input
from ...core.model.settings import DEFAULTS, Settings
from ..installing import data_folder
from .destinations import check_destinations, evaluated_destinations
from .mainthread import closing_layers
from .parameters import settings_in


class Feedback:
    """Passes the core's progress and messages on to QGIS, and QGIS's cancelling to the core."""

    def __init__(self, feedback: QgsProcessingFeedback) -> None:
        self.say, self.warn, self.is_cancelled = feedback.pushInfo, feedback.pushWarning, feedback.isCanceled
        self._feedback = feedback

    def progress(self, fraction: float) -> None:
        self._feedback.setProgress(max(self._feedback.progress(), 100 * fraction))


class Call:
    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> None:
        self.algorithm, self.context, self.feedback = algorithm, context, feedback
        self.parameters = parameters | evaluated_destinations(algorithm, parameters, context)
        # Staged output files are moved into place together, when this stack closes after a successful run.
        self.publishing = ExitStack()
        self.inputs: list[tuple[str, Path]] = []
        self.settings = self._settings_over(DEFAULTS)
        check_destinations(algorithm, self.parameters)

    def value(self, name: str, kind: str = "String") -> Any:
        """Return a parameter's value through QGIS's `parameterAs<kind>`. `kind` is String, Int, Bool and so on."""
        return getattr(self.algorithm, f"parameterAs{kind}")(self.parameters, name, self.context)

    def text(self, name: str) -> str:
        """Return a parameter as text, or "" if it is empty or this algorithm has no such parameter."""
        return str(self.value(name)) if self.is_given(name) else ""

    def is_given(self, name: str) -> bool:
        value = self.parameters.get(name)
        is_empty = value is None or value in ("", []) or QgsVariantUtils.isNull(value)
        return not is_empty and self.algorithm.parameterDefinition(name) is not None

    def check(self) -> None:
        """Stop if the user has cancelled. This is for work that has no job."""
        if self.feedback.isCanceled():
            raise CancelledError

    def path(self, name: str) -> Path:
        """Return the path of an input file, and record it as an input so that no output can replace it."""
        path = Path(self.value(name, "File"))
        if not path.exists():
            raise InputError(f"{name} was not found: {path}. Check the path.")
        self.inputs.append((name.lower(), path))
        return path

    def described_inputs(self) -> list[dict[str, Any]]:
        return [describe_input(role, path) for role, path in self.inputs if role != "records"]

    def choices(self) -> dict[str, str]:
        """Return the fields, options and points that the user chose, which are needed to repeat the run."""
        chosen = {}
        for item in self.algorithm.parameterDefinitions():
            name, value = item.name(), self.parameters.get(item.name())
            if item.type() in ("field", "enum", "point") and self.is_given(name) and value != item.defaultValue():
                chosen[name] = item.valueAsString(value, self.context)[0]
        return chosen

    def table(self, name: str, kind: str) -> steptables.StepTable:
        """Open the step table in a parameter and adopt its settings, except those that this algorithm asks for."""
        table = steptables.open_table(self.path(name), kind)
        self.settings = self._settings_over(table.dataset.settings)
        return replace(table, dataset=replace(table.dataset, settings=self.settings))

    @contextmanager
    def into_file(self, name: str = "OUTPUT") -> Iterator[tuple[Path, Job]]:
        """Yield a temporary path for a file output, and a job.

        The file is moved into place only if the run succeeds.
        """
        target = self.output(name)
        staging = self.stage(target)
        job = self._job(staging.scratch)
        yield staging.path(target.name), job
        job.check()

    def stage(self, target: Path) -> Staging:
        staging = self.publishing.enter_context(publishing.staged_file(target, self.input_paths()))
        self.publishing.enter_context(closing_layers())
        return staging

    @contextmanager
    def into_folder(self, expected: Sequence[str]) -> Iterator[tuple[Staging, Job]]:
        if self.output().is_file():
            raise InputError(f"OUTPUT must be a folder, and {self.output()} is a file. Choose a folder.")
        staged = publishing.staged_folder(self.output(), self.algorithm.name(), self.input_paths(), expected)
        with staged as staging, closing_layers():
            job = self._job(staging.scratch)
            yield staging, job
            job.check()

    @contextmanager
    def job(self) -> Iterator[Job]:
        """Yield a job with a scratch folder, for an algorithm whose outputs are layers that it writes at the end."""
        with publishing.scratch_folder(data_folder() / "scratch") as scratch:
            job = self._job(scratch)
            yield job
            job.check()

    def output(self, name: str = "OUTPUT") -> Path:
        """Return the path of a file or folder output.

        The path is remembered, since QGIS gives a temporary output a new name each time it is asked.
        """
        self.parameters = self.parameters | {name: self.value(name, "FileOutput")}
        return Path(self.parameters[name]).absolute()

    def _job(self, scratch: Path) -> Job:
        return Job(scratch, Feedback(self.feedback), self.settings.threads, self.settings.memory_mb)

    def input_paths(self) -> list[Path]:
        return [path for _, path in self.inputs]

    def _settings_over(self, earlier: Settings) -> Settings:
        kinds = {bool: "Bool", int: "Int", float: "Double", str: "String"}
        declared = settings_in(self.algorithm)
        asked = {name: own for name, own in all_settings().items() if name in declared}
        values = {name: self.value(name.upper(), kinds[type(own.default)]) for name, own in asked.items()}
        if "language" in values:
            own = QgsApplication.locale()[:2]
            values["language"] = self.text("LANGUAGE") or (own if own in CODES else "en")
        return earlier.changed(**values)
