"""For `./run`: install a requirements file under a folder unless it is met, and print where it is."""

import sys
from pathlib import Path

from commuter_patterns.core.base import packages
from commuter_patterns.core.base.errors import InputError


def main(parent: Path, requirements: Path) -> None:
    folder = packages.folder_in(parent)
    packages.activate(folder)
    if packages.lacking(folder, requirements):
        print(f"Installing the Python packages in {requirements} ...", file=sys.stderr)
        try:
            packages.install(folder, requirements)
        except InputError as error:
            sys.exit(str(error))
    print(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
