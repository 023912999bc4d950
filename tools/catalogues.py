"""Bring the gettext catalogues in line with the source: add its new texts, drop those that are gone, and compile them."""

import ast
from collections.abc import Iterator
from pathlib import Path

import jinja2
import polib

from ..core.base import languages
from ..core.model.legs import Fate
from ..core.model.settings import WEEKDAYS

ROOT = Path(__file__).parent.parent
SOURCES = ("core/**/*.py", "processing/maps/*.py", "core/analyses/*.html", "resources/report/*.html")
# What is never handed on.
PRIVATE = ("core/sample", "core/riders/diaries.py", "core/render/diarypicture.py")
# For each function, the positions of the arguments that are texts to show.
SHOWN = {
    **dict.fromkeys(
        ("say", "_", "note", "label", "citywide", "count", "amount", "mean", "trait", "derived", "Heading"), (0,)
    ),
    **dict.fromkeys(("Figures", "Table"), (1, 3)),
    **{"guess": (0, 2), "partial": (1,)},
}
# Texts that are put together from names in the code.
OTHERS = (
    *(languages.MONTHS, languages.DATE, languages.LAST_TWO, *WEEKDAYS, *(day[:3] for day in WEEKDAYS)),
    *(fate.name.lower().replace("_", " ") for fate in Fate if fate),
    *("km", "km/h", "km²", "min", "Minimum", "Observed", "Random", "Maximum", "Residents", "Workers"),
    *("After", "Before", "Change", "Noise", "Reading", "Bytes", "Modified", "Path", "Role", "Sales", "Stations"),
    *("F1", "False negatives", "False positives", "True negatives", "True positives", "Responses", "Survey"),
    *("Perplexity", "Working days needed", "Classifier", "Indicator", "Outcome", "Parameters"),
)


def texts() -> dict[str, list[str]]:
    """Return each text to translate, with the files that have it."""
    found: dict[str, list[str]] = {text: [] for text in OTHERS}
    for path in sorted(path for pattern in SOURCES for path in ROOT.glob(pattern)):
        name, source = path.relative_to(ROOT).as_posix(), path.read_text(encoding="utf-8")
        if not name.startswith(PRIVATE):
            for text in dict.fromkeys(_in_python(source) if path.suffix == ".py" else _in_template(source)):
                found.setdefault(text.strip(), []).append(name)
    return {text: files for text, files in found.items() if languages.has_letters(text)}


def catalogue_path(code: str) -> Path:
    return languages.CATALOGUES / code / "LC_MESSAGES" / f"{languages.DOMAIN}.po"


def update() -> None:
    for code in languages.CODES[1:]:
        path, catalogue = catalogue_path(code), polib.POFile(wrapwidth=0)
        known = {entry.msgid: entry.msgstr for entry in polib.pofile(str(path))} if path.exists() else {}
        catalogue.header = "Translated by a language model. Corrections are welcome."
        catalogue.metadata = {"Language": code, "Content-Type": "text/plain; charset=UTF-8"}
        for text, files in texts().items():
            catalogue.append(
                polib.POEntry(msgid=text, msgstr=known.get(text, ""), occurrences=[(own, "") for own in files[:2]])
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        catalogue.save(str(path), newline="\n")
        catalogue.save_as_mofile(str(path.with_suffix(".mo")))


def _in_python(source: str) -> Iterator[str]:
    tree = ast.parse(source)
    constants = {ast.unparse(node.targets[0]): node.value for node in ast.walk(tree) if isinstance(node, ast.Assign)}

    def literals(node: ast.expr) -> Iterator[str]:
        if isinstance(node, ast.IfExp):
            yield from (*literals(node.body), *literals(node.orelse))
        elif isinstance(node, ast.Name) and node.id.isupper() and node.id in constants:
            yield from literals(constants[node.id])
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value

    for node in ast.walk(tree):
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "TITLE":
            yield from literals(node.value)
        elif isinstance(node, ast.Call):
            function = ast.unparse(node.func).rpartition(".")[2]
            is_other = function == "partial" and ast.unparse(node.args[0]) != "say"
            arguments = [node.args[at] for at in SHOWN.get(function, ()) if at < len(node.args) and not is_other]
            arguments += [own.value for own in node.keywords if function == "headings"]
            yield from (text for argument in arguments for text in literals(argument))


def _in_template(source: str) -> Iterator[str]:
    for call in jinja2.Environment(autoescape=True).parse(source).find_all(jinja2.nodes.Call):
        if getattr(call.node, "name", "") == "_" and isinstance(text := call.args[0], jinja2.nodes.Const):
            yield text.value
