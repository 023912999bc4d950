"""What someone who is handed a result without private/ could learn. It shares no code with the plugin."""

import base64
import re
import zipfile

import numpy as np
import pandas as pd
from cities import layer_of, summary_of
from scipy import sparse
from scipy.optimize import linprog

LIMIT = 5
COUNTS = ("commuters", "residents", "workers")


def public_texts(folder):
    for path in folder.rglob("*"):
        if path.is_file() and path.relative_to(folder).parts[0] != "private":
            if zipfile.is_zipfile(path):
                with zipfile.ZipFile(path) as archive:
                    yield from ((f"{path.name}/{name}", archive.read(name)) for name in archive.namelist())
            yield path.name, path.read_bytes()
            for picture in re.findall(rb"svg\+xml;base64,([\w+/=]+)", path.read_bytes()):
                yield path.name, base64.b64decode(picture)


def files_naming_cards(folder, card_ids):
    wanted = {card.encode() for card in card_ids}
    return {name for name, text in public_texts(folder) if wanted & set(re.findall(rb"(?<![\d.])\d{10}(?!\d)", text))}


def small_counts(folder):
    summary = summary_of(folder)
    sheets = pd.read_excel(folder / "tables.xlsx", sheet_name=["matrix", "zone_segments"])
    tables = {name: layer_of(folder, name) for name in summary["tables"]} | {
        f"sheet {name}": rows for name, rows in sheets.items()
    }
    found = [
        (name, column)
        for name, rows in tables.items()
        for column in COUNTS
        if column in rows and rows[column].between(1, LIMIT - 1).any()
    ]
    zones = tables["zones"]
    for count, derived in (
        ("residents", ["residents_km2", "balance_km2", "commute_km", "jobs_per_resident", "local_share"]),
        ("workers", ["workers_km2", "balance_km2"]),
    ):
        found += [("zones", column) for column in derived if zones.loc[zones[count].isna(), column].notna().any()]
    if (zones.local_share * zones.residents).round().between(1, LIMIT - 1).any():
        found.append(("zones", "local_share"))
    segments = tables["segments"]
    if (segments.student_share * segments.commuters).round().between(1, LIMIT - 1).any():
        found.append(("segments", "student_share"))
    return found


def small_remainders(folder):
    """Each total, less its published parts."""
    summary = summary_of(folder)
    names = ("zones", "regions", "segments", "zone_segments", "matrix", "routes", "segments_by_class", "zone_profiles")
    zones, regions, segments, by_segment, matrix, routes, by_class, profiles = (
        layer_of(folder, name) for name in names
    )
    zones, sizes = zones.set_index("zone_id"), segments.set_index("segment").commuters
    everyone, classes = matrix[matrix.segment == 0], by_class[by_class.segment == 0].set_index("zone_class").commuters
    remainders = {}

    def take(title, totals, parts, by, column="commuters"):
        remainders[title] = totals - parts.groupby(by)[column].sum()

    for count, end in (("residents", "home_zone"), ("workers", "work_zone")):
        remainders[f"all {count}"] = summary["commuters"] - pd.Series([zones[count].sum(), regions[count].sum()])
        take(f"{count} across segments", zones[count], by_segment, "zone_id", count)
        take(f"{count} across zones", sizes, by_segment, "segment", count)
        take(f"matrix by {end}", zones[count], everyone, end)
        totals = by_segment.set_index(["zone_id", "segment"])[count].rename_axis([end, "segment"])
        take(f"segment matrix by {end}", totals, matrix, [end, "segment"])
    for title, rows, ends in (
        ("matrix", matrix, ["home_zone", "work_zone"]),
        ("routes", routes, ["home_name", "work_name"]),
    ):
        take(
            f"{title} across segments",
            rows[rows.segment == 0].groupby(ends).commuters.sum(),
            rows[rows.segment > 0],
            ends,
        )
        take(f"{title} by segment", sizes, rows, "segment")
    take("classes across segments", classes, by_class[by_class.segment > 0], "zone_class")
    take("segments across classes", sizes, by_class, "segment")
    take(
        "classes across zones", classes, zones.join(profiles.set_index("zone_id").zone_class), "zone_class", "residents"
    )
    return [title for title, remainder in remainders.items() if remainder.between(1, LIMIT - 1).any()]


def solvable_counts(tables, commuters):
    """Withheld counts from 1 to 4 that all published counts together pin down, by linear programming."""
    ids, sizes = pd.Index(tables["zones"].zone_id), tables["segments"].commuters
    home, work, segment = (axis.ravel() for axis in np.indices((len(ids), len(ids), len(sizes))))
    segment += 1
    known, hidden = [(home >= 0, commuters), *((segment == number + 1, size) for number, size in enumerate(sizes))], []
    by_segment = tables["zone_segments"].set_index(["zone_id", "segment"])
    for count, zone_of in (("residents", home), ("workers", work)):
        for zone, zone_id in enumerate(ids):
            cells = [(zone_of == zone, tables["zones"][count][zone])]
            cells += [
                ((zone_of == zone) & (segment == number), by_segment[count].get((zone_id, number)))
                for number in range(1, len(sizes) + 1)
            ]
            known += [cell for cell in cells if pd.notna(cell[1])]
            hidden += [cell[0] for cell in cells if pd.isna(cell[1])]
    for zone, row in enumerate(tables["zones"].itertuples()):
        if pd.notna(row.local_share):
            known.append(((home == zone) & (work == zone), round(row.local_share * row.residents)))
    for row in tables["matrix"].itertuples():
        pair = (home == ids.get_loc(row.home_zone)) & (work == ids.get_loc(row.work_zone))
        known.append((pair & ((segment == row.segment) | (row.segment == 0)), row.commuters))
    hidden += [(home == one) & (work == other) for one in range(len(ids)) for other in range(len(ids))]
    equations = {
        "A_eq": sparse.csr_matrix(np.array([cell for cell, _ in known], float)),
        "b_eq": [float(value) for _, value in known],
    }
    solved = []
    for cell in hidden:
        least = linprog(cell.astype(float), **equations).fun
        if 0.5 < least < LIMIT - 0.5 and -linprog(-cell.astype(float), **equations).fun < least + 0.5:
            solved.append(round(least))
    return solved
