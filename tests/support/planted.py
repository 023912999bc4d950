"""The sample city's commuters as documents, without the trip through files."""

from dataclasses import replace

import numpy as np

from commuter_patterns.core.model.calendar import weekday
from commuter_patterns.core.sample import grid, gridtown, landuse, people, travel


def documents_of(patterns, seed, cards, blur=0.0):
    """Word counts and true patterns. `blur` adds hours of daily scatter, so that the patterns overlap."""
    random = np.random.default_rng(seed)
    streets, days = grid.build_grid(cards, random), np.arange(4, 34)
    month = travel.Month(days, weekday(days) < 5)
    town = gridtown.GridTown(streets, landuse.build_land_use(streets, random)[0], month, random)

    def blurred(times):
        return (*times[:2], times[2] + blur, times[3])

    kinds = [replace(kind, out=blurred(kind.out), back=blurred(kind.back)) for kind in people.PATTERNS[:patterns]] + [
        people.NIGHT_SHIFT
    ]
    riders = people.draw_people(cards, town, kinds, random)
    riders = riders.take(riders.days_a_week >= 3)
    rides = travel.Travel(town, kinds, month, random).rides(riders)[0]
    time, day = rides["board_time"], weekday((rides["board_time"] - 4 * 3600) // 86_400)
    cell = (rides["person"] * 168 + day * 24 + time // 3600 % 24)[rides["sets_off"] & (day < 5)]
    return np.bincount(cell, minlength=168 * len(riders)).reshape(-1, 168).astype(np.float32), riders.pattern
