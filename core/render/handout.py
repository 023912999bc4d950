"""The public half of a result folder as one ZIP, to hand on."""

import zipfile
from pathlib import Path

from ..base import publishing
from ..base.errors import InputError
from ..base.job import Job
from ..model.result import VERSION, read_summary

BLOCK_BYTES = 1 << 22


def write_handout(folder: Path, target: Path, job: Job) -> int:
    """Pack a result folder's public files into a ZIP, and return how many there are.

    Only files that the plugin wrote outside private/ go in, and nothing that a user put beside them.
    """
    summary = read_summary(folder)
    if summary["version"] < VERSION:
        raise InputError(
            f"The result in {folder} is from an earlier version, whose figures and paths can give people away. Run "
            '"Analyse commuters" again, and pack that.'
        )
    if summary["settings"]["min_cards"] == 1:
        raise InputError(
            "This result was made with MIN_CARDS at 1, so it protects nobody. Analyse again with 5 or more."
        )
    written = {name for names in publishing.written_to(folder).values() for name in names}
    private = (folder / publishing.PRIVATE).resolve()
    names = sorted(name for name in written if not (folder / name).resolve().is_relative_to(private))
    if not names:
        raise InputError(f'{folder} has no {publishing.MANIFEST}. Give the folder that "Analyse commuters" wrote.')
    with zipfile.ZipFile(target, "w") as archive:
        for name in names:
            entry = zipfile.ZipInfo.from_file(folder / name, name)
            entry.compress_type = zipfile.ZIP_DEFLATED
            # In blocks, since one large file would hold up a cancel.
            with (folder / name).open("rb") as file, archive.open(entry, "w") as packed:
                while block := file.read(BLOCK_BYTES):
                    job.check()
                    packed.write(block)
    return len(names)
