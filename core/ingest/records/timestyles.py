"""Decide between the ways to read a time: day or month first for each file, and what the digits of a clock mean."""

import datetime
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from ...base.errors import InputError
from ...base.job import Job
from ...base.messages import say
from ...model.settings import Settings
from ..text.files import TableFile
from . import times
from .batches import TIME_COLUMNS, Batch, in_portions
from .scanning import query
from .translation import Translation

SETTLING_ROWS = 2000
# One order of day and month wins if it puts this many dates, or more, into a period that is so much shorter.
MIN_DATES, SHORTER_DAYS = 3, 14


def choose_time_styles(batches: Sequence[Batch], settings: Settings, job: Job) -> list[Batch]:
    """Return the batches with one style chosen for each time column. A batch with two orders of date is split."""
    order_of = _date_orders(batches, job)
    settled = []
    for batch in batches:
        for order in dict.fromkeys(order_of.get(file) for file in batch.files):
            own = batch.only([file for file in batch.files if order_of.get(file) == order])
            board, alight = (
                [style for style in styles if style.date == order] or list(styles) for styles in batch.shape.styles
            )
            style = _settle(0, board, own, settings, job)
            if len(alight) > 1 and batch.shape.has("alight_time"):
                alight = [style if style in alight else _settle(1, alight, own, settings, job)]
            settled.append(replace(own, shape=replace(own.shape, styles=((style,), (alight[0],)))))
            if len(batch.shape.styles[0]) > 1:
                why = say("Only that reads all its times, or puts its dates into one period.")
                question = say("The times in {files}", files=str(own).replace(" or one of ", " and "))
                job.guess(question, str(style), why, '"time_format"')
    return settled


def _date_orders(batches: Sequence[Batch], job: Job) -> dict[TableFile, str]:
    """The pattern of the dates in each file that could have several.

    A date such as the 13th settles its file. The other files follow the settled ones, unless another order puts all
    the dates into a much shorter period.
    """
    order_of: dict[TableFile, str] = {}
    known_days: set[int] = set()
    unsettled: dict[tuple[str, ...], dict[TableFile, Counter[str]]] = defaultdict(dict)
    for batch in batches:
        orders = tuple(dict.fromkeys(style.date for style in batch.shape.styles[0]))
        dates = {file: Counter(batch.first_dates[file]) for file in batch.files}
        if len(orders) > 1:
            dates |= _all_dates(batch.only([file for file in dates if len(_fitting(orders, dates[file])) != 1]), job)
        for file, own in dates.items():
            fitting = _fitting(orders, own)
            if not fitting:
                raise _unclear(batch.only([file]), "some dates fit only one, and some only another")
            if len(fitting) > 1:
                unsettled[fitting][file] = own
            else:
                known_days |= _days(own, fitting[0])
                order_of |= {file: fitting[0]} if len(orders) > 1 else {}

    for orders, files in unsettled.items():
        days = {order: known_days.union(*(_days(own, order) for own in files.values())) for order in orders}
        span = {order: max(own, default=0) - min(own, default=0) for order, own in days.items()}
        shortest, second = sorted(orders, key=span.__getitem__)[:2]
        usual = set(order_of.values()).intersection(orders)
        is_clear = span[shortest] + SHORTER_DAYS < span[second] and len(days[shortest]) >= MIN_DATES
        if not (is_clear or len(usual) == 1 or days[shortest] == days[second]):
            batch = next(batch for batch in batches if files.keys() & set(batch.files))
            raise _unclear(batch.only([file for file in batch.files if file in files]), "every date fits more than one")
        order_of |= dict.fromkeys(files, usual.pop() if len(usual) == 1 and not is_clear else shortest)
    return order_of


def _all_dates(batch: Batch, job: Job) -> dict[TableFile, Counter[str]]:
    """Each file's dates, with their numbers of rows."""
    if not batch.files:
        return {}
    cell = f"c{batch.shape.positions(batch.shape.layout.columns['board_time'])[0]}::VARCHAR"
    found: dict[TableFile, Counter[str]] = {file: Counter() for file in batch.files}
    # Only a text table says which file a row comes from.
    for group in [batch.only([file]) for file in batch.files] if batch.shape.types else [batch]:
        for portion in in_portions(group, job):
            file_at = dict(zip(portion.paths, portion.files, strict=True))
            source = "NULL" if batch.shape.types else "filename"
            statement = f"SELECT {source}, left({cell}, 11), count(*) FROM records WHERE {cell} <> '' GROUP BY ALL"  # nosec B608
            for path, text, rows in query(portion, statement, job):
                found[file_at[Path(path)] if path else portion.files[0]][times.date_in(text)] += rows
    return found


def _fitting(orders: tuple[str, ...], dates: Mapping[str, int]) -> tuple[str, ...]:
    """The orders that read nearly all of the dates that any of them reads."""
    readable = {date: rows for date, rows in dates.items() if any(_day(date, order) for order in orders)}
    failures = [sum(rows for date, rows in readable.items() if not _day(date, order)) for order in orders]
    return tuple(order for order, failed in zip(orders, failures, strict=True) if failed <= max(failures) / 20)


def _days(dates: Iterable[str], order: str) -> set[int]:
    return {_day(date, order) for date in dates} - {0}


@lru_cache(4096)
def _day(date: str, order: str) -> int:
    """Return a date's ordinal number when it is read with the pattern `order`, or 0 if it does not fit."""
    try:
        return datetime.datetime.strptime(date, order).toordinal()
    except ValueError:
        return 0


def _unclear(batch: Batch, why: str) -> InputError:
    options = " or ".join(f'"{style}"' for style in batch.shape.styles[0])
    return InputError(
        f'The order of day and month in {batch} is unclear: {why}. Give {options} as "time_format" in a format file. '
        'If only some files are written so, give them a layout of their own, with a "files" pattern.'
    )


def _settle(column: int, styles: list[times.Style], batch: Batch, settings: Settings, job: Job) -> times.Style:
    """Choose among a time column's styles by finding the one that reads the rows on which the others fail."""
    while len(styles) > 1:
        failures = _failures(TIME_COLUMNS[column], styles, batch, settings, job)
        fitting = [style for style, failed in zip(styles, failures, strict=True) if failed <= max(failures) / 20]
        if len(fitting) == len(styles) and len({style.date for style in styles}) == 1:
            # Every clock of bare digits fits, so take the coarsest. For example, numbers under 48 are hours.
            return styles[0]
        if len(fitting) in (0, len(styles)):
            raise _unclear(batch, f"the column {TIME_COLUMNS[column]} does not settle it")
        styles = fitting
    return styles[0]


def _failures(name: str, styles: list[times.Style], batch: Batch, settings: Settings, job: Job) -> list[int]:
    """For each style, how many rows it fails on that another style reads. Stops once it has seen enough."""
    failures, translation = [0] * len(styles), Translation(batch.shape, styles, settings)
    fails = ", ".join(f"(({translation.time(name, style)}) IS NULL)::INTEGER" for style in styles)
    for portion in in_portions(batch, job):
        telling = f"list_sum(fails) BETWEEN 1 AND {len(styles) - 1} LIMIT {SETTLING_ROWS}"
        rows = query(portion, f"FROM (SELECT [{fails}] AS fails FROM records) WHERE {telling}", job)  # nosec B608
        failures = [sum(counts) for counts in zip(failures, *(row[0] for row in rows), strict=True)]
        if max(failures) >= SETTLING_ROWS:
            break
    return failures
