"""A result's rides and commuters as plain tables, to check selections and burdens against."""

import numpy as np
import pandas as pd
from cities import cards_of

from commuter_patterns.core.model import legcache, steptables
from commuter_patterns.core.model.networkfile import NETWORK, load_network
from commuter_patterns.core.network.placing import Placer
from commuter_patterns.core.riders.exits import is_doubtful
from commuter_patterns.core.riders.journeys import continues_journey


def rides_of(folder):
    """A row for each vehicle boarded on a working day, with the set of links that it covers."""
    table = steptables.open_table(folder / steptables.CARDS, "indicators")
    dataset, rows = table.dataset, []
    placer = Placer(load_network(folder / NETWORK), dataset) if (folder / NETWORK).exists() else None
    group, routes = np.append(dataset.stops.group, -1), [*dataset.routes, "Unknown"]
    for cards, legs in map(legcache.kept(folder.joinpath, len(table.part_rows)).read, range(len(table.part_rows))):
        continues, paths = continues_journey(legs, dataset), {}
        if placer:
            legs.alight_stop[is_doubtful(legs, dataset)] = -1
            for own in pd.DataFrame(placer.place(placer.requests(legs)).columns()).itertuples():
                paths.setdefault(own.leg, []).append(own)
        for leg in pd.DataFrame(legs.columns()).itertuples():
            if (leg.board_time - 4 * 3600) // 86400 not in dataset.calendar.working_days:
                continue
            card, path = cards.card_id[leg.card], paths.get(leg.Index, [None])
            for turn, own in enumerate(path):
                line, board, alight, links = routes[leg.route], group[leg.board_stop], group[leg.alight_stop], []
                if own:
                    network = placer.network
                    line = network.lines.name[network.patterns.line[network.pattern_of_call[own.first]]]
                    links = network.link_of_call[own.first : own.last].tolist()
                    board = group[placer.stop_of_call[own.first]] if turn else board
                    alight = group[placer.stop_of_call[own.last]] if turn < len(path) - 1 else alight
                changes = bool(turn or continues[leg.Index]) and bool(rows) and rows[-1][0] == card
                minute, boards = leg.board_time % 86400 // 60, not own or own.boards
                rows.append((card, line, minute, board, alight, links, boards, rows[-1][1] if changes else None))
    rides = pd.DataFrame(rows, columns=["card_id", "line", "minute", "board", "alight", "links", "boards", "came_from"])
    return rides[rides.card_id.isin(cards_of(folder).card_id)]
