"""The base class of our algorithms. It gives them their names and help, and turns errors into messages."""

from __future__ import annotations

import errno
import html
import inspect
import re
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputDefinition,
    QgsProcessingParameterFeatureSource,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QIcon

from ...core.base import packages
from ...core.base.errors import CancelledError, InputError
from .. import installing
from .parameters import existing_path
from .resources import icon, tr

if TYPE_CHECKING:
    from .call import Call

GROUPS = {
    "start": "All in one",
    "prepare": "1 Prepare",
    "identify": "2 Identify",
    "segment": "3 Segment",
    "map": "4 Map",
    "plan": "5 Plan",
}
ANY_CAUSE = "Check the free disk space beside the output, the permissions, and that the inputs are still there."


class Algorithm(QgsProcessingAlgorithm):
    """The base of every algorithm. A subclass's docstring is its help, and its name in lower case is its id."""

    TITLE: str
    GROUP: str
    TAGS: str

    def declare(self) -> list[Any]:
        """Return the algorithm's parameters and outputs."""
        raise NotImplementedError

    def execute(self, call: Call) -> dict[str, Any]:
        """Do the work. Heavy modules are imported in here, so that QGIS starts quickly and without them."""
        raise NotImplementedError

    def name(self) -> str:
        return type(self).__name__.lower()

    def displayName(self) -> str:
        return tr(self.TITLE)

    def groupId(self) -> str:
        return self.GROUP

    def group(self) -> str:
        return tr(GROUPS[self.GROUP])

    def tags(self) -> list[str]:
        return tr(f"transit,smart card,commuting,{self.TAGS}").split(",")

    def icon(self) -> QIcon:
        return icon()

    def shortDescription(self) -> str:
        return self.paragraphs()[0]

    def shortHelpString(self) -> str:
        return "\n\n".join(html.escape(paragraph, quote=False) for paragraph in self.paragraphs())

    def paragraphs(self) -> list[str]:
        return [tr(" ".join(paragraph.split())) for paragraph in inspect.cleandoc(self.__doc__ or "").split("\n\n")]

    def createInstance(self) -> Algorithm:
        return type(self)()

    def initAlgorithm(self, configuration: Any = None) -> None:
        for item in self.declare():
            (self.addOutput if isinstance(item, QgsProcessingOutputDefinition) else self.addParameter)(item)

    def checkParameterValues(self, parameters: dict[str, Any], context: QgsProcessingContext) -> tuple[bool, str]:
        """Run QGIS's checks, except on layer inputs that are given as existing files, which we check as we read them.

        QGIS would refuse a GTFS feed, or a table with a title above its header.
        """
        files = [
            definition.name()
            for definition in self.parameterDefinitions()
            if isinstance(definition, QgsProcessingParameterFeatureSource)
            and existing_path(parameters.get(definition.name()))
        ]
        stand_ins = dict.fromkeys(files, QgsVectorLayer("None", "", "memory"))
        return super().checkParameterValues(parameters | stand_ins, context)

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        try:
            return self.run_with_packages(parameters, context, feedback)
        except InputError as error:
            message = str(error)
        except CancelledError:
            message = tr("Cancelled. Earlier results are unchanged.")
        except MemoryError:
            message = tr("The run ran out of memory. Close other programs, or lower MEMORY_MB.")
        except ImportError as error:
            remedy = "Delete the folder commuter_patterns/packages in your QGIS profile, restart, and install again."
            if re.search("code signature|Team ID", str(error)):
                remedy = (
                    "macOS lets only the QGIS app load the plugin's packages. Run this there, or in its Python console."
                )
            message = tr("A Python package could not be loaded: {}. {}").format(error, tr(remedy))
        except OSError as error:
            message = explained(error)
        raise QgsProcessingException(message)

    def run_with_packages(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        if missing := installing.lacking():
            text = 'Python packages are missing: {}. Run "Install Python packages" (commuters:installpackages) first.'
            raise InputError(tr(text).format(", ".join(missing)))
        packages.require_loaded_versions()
        # DuckDB remembers the state of the thread that imports it. QGIS reuses a task's thread with a new state, and
        # the second task would then crash.
        with ThreadPoolExecutor(1) as thread:
            duckdb = thread.submit(import_module, "duckdb").result()

        from .call import Call

        try:
            call = Call(self, parameters, context, feedback)
            with call.publishing:
                return self.execute(call)
        except duckdb.OutOfMemoryException:
            raise InputError(
                tr("The run needs more memory than MEMORY_MB allows. Raise it, or lower THREADS.")
            ) from None
        except duckdb.IOException as error:
            known = (
                "No space left on device|There is not enough space on the disk|Disk quota exceeded|File too large|"
                "Permission denied|Too many open files"
            )
            cause = found[0] if (found := re.search(known, str(error))) else tr("A file could not be read or written")
            raise InputError(f"{cause}. {tr(ANY_CAUSE)}") from None


def explained(error: OSError) -> str:
    """Return a file's error as a message with a remedy."""
    remedy = "Check the path and its permissions, and close programs that use it." if error.errno else ANY_CAUSE
    if error.errno in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT):
        remedy = "Free some disk space."
    return f"{error.filename or tr('A file')}: {error.strerror or error}. {tr(remedy)}"
