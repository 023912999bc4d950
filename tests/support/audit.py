"""What someone who is handed a result without private/ could learn. It shares no code with the plugin."""

import base64
import json
import re
import zipfile

import pandas as pd
from cities import layer_of

LIMIT = 5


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


def columns_of(folder, role, files=("summary.json", "results.gpkg", "tables.xlsx")):
    """Every column that the result declares in that role, as the GeoPackage, the workbook and the CSV files hold it."""
    sheets = pd.read_excel(folder / files[2], sheet_name=None)
    for name, about in json.loads((folder / files[0]).read_bytes())["tables"].items():
        copies = [layer_of(folder / files[1], name), *map(pd.read_csv, folder.glob(f"*/{name}.csv"))]
        copies += [sheets[name]] if name in sheets else []
        for rows in copies:
            for position, (column, heading) in zip(range(rows.shape[1]), about["columns"].items(), strict=True):
                if heading["role"] == role:
                    yield name, column, rows.iloc[:, position]


def small_counts(folder, *files):
    return {(name, column) for name, column, values in columns_of(folder, "count", *files) if (values < LIMIT).any()}
