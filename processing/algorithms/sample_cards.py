from typing import Any

from qgis.core import QgsProcessingParameterString

from ...core.base.errors import InputError
from ...core.model.settings import listed, settings_of
from ..framework import Algorithm, Call, parameters
from ..framework.resources import tr


class SampleCards(Algorithm):
    """Draws a card's month, so that you can check its verdict by eye.

    For the cards that you name, or for a seeded sample of commuters and other riders, it makes a picture of each
    day's rides and a layer of its legs.

    This shows where one person lives and works. It is written only under private/checked-cards in the output folder.
    """

    TITLE = "Draw sample cards"
    GROUP = "identify"
    TAGS = "diary,inspect,individual,check"

    def declare(self) -> list[Any]:
        ids = QgsProcessingParameterString("CARD_IDS", tr("Card ids"), optional=True)
        return [
            parameters.cards("Identify commuters"),
            parameters.legs(),
            parameters.described(ids, "Separated by commas. Left empty, a sample is drawn."),
            *parameters.settings("sample_cards", "seed", *settings_of("machine")),
            parameters.folder_output("Folder", "A result folder will do: nothing else in it is touched."),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ...core.riders.diaries import choose_diaries
        from ..inputs import reading
        from ..outputs import loading, results

        cards, folder = call.table("CARDS", "commuters"), "private/checked-cards"
        layers = call.output() / folder / results.DIARY_LAYERS
        with loading.released(call.context.project(), layers), call.into_folder(()) as (staging, job):
            legs, ids = reading.legs_of(call, cards, job), listed(call.text("CARD_IDS"))
            diaries = choose_diaries(cards.cards(job), legs, cards.dataset, call.settings.sample_cards, job, ids)
            if not diaries:
                raise InputError("There is no card to draw. Raise SAMPLE_CARDS, or name some in CARD_IDS.")
            layer, theme = results.write_diaries(
                diaries, cards.dataset, lambda name: staging.path(f"{folder}/{name}"), job
            )
        loading.load_later(call, layers, layer, theme)
        return {"OUTPUT": str(call.output())}
