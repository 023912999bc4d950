"""The network that a result folder keeps, for later questions."""

import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ..base.errors import InputError
from ..base.partitions import load_columns, save_columns
from .network import TABLES, Fit, Network

VERSION = 1
NETWORK = "private/network.arrays"


def save_network(path: Path, network: Network) -> None:
    about = {"version": VERSION, "source": network.source, "first_day": network.first_day, "fit": asdict(network.fit)}
    corners, link = shapely.get_coordinates(network.shapes, return_index=True)
    columns = {f"{table}.{name}": own for table in TABLES for name, own in getattr(network, table).columns().items()}
    others = {"running": network.running, "corners": corners, "link_of_corner": link}
    save_columns(path, {"about": np.array([json.dumps(about)], object), **columns, **others})


def load_network(path: Path) -> Network:
    try:
        columns = load_columns(path)
        about = json.loads(columns["about"][0])
        if about["version"] > VERSION:
            raise InputError(f"{path} comes from a newer Commuter Patterns. Update the plugin.")
        tables: dict[str, Any] = {
            name: table(*(columns[f"{name}.{column.name}"] for column in fields(table)))
            for name, table in TABLES.items()
        }
        return Network(
            about["source"],
            **tables,
            running=columns["running"],
            first_day=about["first_day"],
            shapes=shapely.linestrings(columns["corners"], indices=columns["link_of_corner"]),
            fit=Fit(**about["fit"]),
        )
    except (ValueError, KeyError, EOFError):
        raise InputError(f'{path} is damaged. Delete it, and run "Analyse commuters" again.') from None
