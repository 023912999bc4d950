"""Run an algorithm in the background, with a progress bar and a Cancel button in the message bar."""

import html
from collections.abc import Callable, Mapping
from typing import Any

from qgis.core import (
    Qgis,
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
    QgsTask,
)
from qgis.PyQt import sip
from qgis.PyQt.QtWidgets import QProgressBar, QPushButton

from ..processing.framework.resources import tr

TITLE = "Commuter Patterns"


class _Feedback(QgsProcessingFeedback):
    error = ""

    def reportError(self, error: str, fatalError: bool = False) -> None:
        self.error = self.error or error


class Tasks:
    def __init__(self, iface: Any) -> None:
        # The bar is held, as it alone holds our messages. Python would otherwise collect what their buttons do.
        self.bar = iface.messageBar()
        # A task uses its context and feedback to the end, so they are kept alive with it.
        self.running: list[tuple[QgsProcessingAlgRunnerTask, QgsProcessingContext, _Feedback]] = []

    def run(
        self,
        name: str,
        parameters: dict[str, Any],
        then: Callable[[dict[str, Any]], None],
        endless: bool = False,
        refused: Callable[[str], None] | None = None,
    ) -> None:
        """Call `then` with the results. An error goes to `refused`, or else to the message bar."""
        algorithm = QgsApplication.processingRegistry().algorithmById(f"commuters:{name}")
        context, feedback = QgsProcessingContext(), _Feedback()
        context.setProject(QgsProject.instance())
        flags = QgsTask.Flag.CanCancel | QgsTask.Flag.Silent
        task = QgsProcessingAlgRunnerTask(algorithm, parameters, context, feedback, flags)
        entry = (task, context, feedback)
        message = self.bar.createMessage(TITLE, algorithm.displayName())
        progress = QProgressBar()
        cancel = QPushButton(tr("Cancel"))
        progress.setMaximum(0 if endless else 100)
        for widget in (progress, cancel):
            message.layout().addWidget(widget)
        cancel.clicked.connect(task.cancel)
        task.progressChanged.connect(lambda percent: sip.isdeleted(progress) or progress.setValue(int(percent)))

        def finish(succeeded: bool, results: dict[str, Any]) -> None:
            self.running.remove(entry)
            if not sip.isdeleted(message):
                self.bar.popWidget(message)
            if feedback.isCanceled():
                return
            if succeeded:
                then(results)
            elif refused:
                refused(feedback.error)
            else:
                self.say(feedback.error, Qgis.MessageLevel.Critical, {})

        task.executed.connect(finish)
        self.running.append(entry)
        self.bar.pushWidget(message, Qgis.MessageLevel.Info, 0)
        QgsApplication.taskManager().addTask(task)

    def say(self, text: str, level: Any, buttons: Mapping[str, Callable[[], Any]]) -> None:
        """Show a message that stays until it is closed, or until one of its buttons is pressed."""
        message = self.bar.createMessage(TITLE, html.escape(text))
        for title, action in buttons.items():
            button = QPushButton(title)
            button.clicked.connect(lambda _=False, action=action: (self.bar.popWidget(message), action()))
            message.layout().addWidget(button)
        self.bar.pushWidget(message, level, 0)

    def stop(self) -> None:
        """Cancel all tasks and wait for them to end, as is needed before the plugin is unloaded.

        Also clear our messages.
        """
        for task, _, _ in list(self.running):
            task.cancel()
        while self.running:
            QgsApplication.processEvents()
        self.clear_messages()

    def clear_messages(self) -> None:
        """Clear our messages, except the progress of a task that still runs."""
        for item in self.bar.items():
            if item.title() == TITLE and not (self.running and item.findChild(QProgressBar)):
                self.bar.popWidget(item)
