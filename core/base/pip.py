"""Run the pip of QGIS's own Python. Only the standard library is imported, since nothing else is installed yet."""

import re
import subprocess  # nosec B404
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from .errors import CancelledError, InputError


def run_pip(
    python: str, arguments: Sequence[str], log: Path, environment: dict[str, str], is_cancelled: Callable[[], bool]
) -> None:
    command = [python, "-m", "pip", "install", "--no-input", "--only-binary=:all:", "--retries=2", *arguments]
    with log.open("wb") as output:
        process = subprocess.Popen(  # nosec B603
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd=log.parent,
            env=environment,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        while process.poll() is None:
            if is_cancelled():
                process.kill()
                process.wait()
                raise CancelledError
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.2)
    if process.returncode:
        raise _failure(log.read_text(encoding="utf-8", errors="replace"), python)


def _failure(output: str, python: str) -> InputError:
    if "No module named pip" in output:
        return InputError(f"{python} has no pip. Install it (python3-pip on Debian and Ubuntu), and try again.")
    advice = "Nothing was changed."
    if re.search("ConnectionError|ProxyError|SSLError|ConnectTimeout|Retrying|from versions: none", output):
        advice = (
            "The packages could not be fetched, and nothing was changed. Behind a proxy, enter it under Settings > Options > "
            'Network. Offline, download the wheels on another computer and give their folder to "Install Python packages": '
            f"pip download --only-binary=:all: --python-version {sys.version_info[0]}.{sys.version_info[1]} -r requirements.txt"
        )
    errors = [line for line in output.splitlines() if line.startswith("ERROR")] or output.strip().splitlines()
    return InputError(f"The installation failed. {advice}\npip said: " + "\n".join(errors[-3:]))


def interpreter(prefix: Path = Path(sys.prefix), executable: Path = Path(sys.executable or "")) -> str:
    """Return the path of QGIS's own Python. On Windows and macOS, `sys.executable` is QGIS itself."""
    version = f"{sys.version_info[0]}.{sys.version_info[1]}"
    candidates = [
        *([executable] if executable.name.lower().startswith("python") else []),
        prefix / "python.exe",
        # In newer macOS bundles, the script that sets Python's home.
        prefix.parent / "MacOS" / "python",
        *(folder / "bin" / name for folder in (prefix, executable.parent) for name in (f"python{version}", "python3")),
    ]
    for candidate in candidates:
        if candidate.is_file():
            return str(candidate)
    raise InputError(
        f"QGIS's Python was not found under {prefix}. Install the packages in requirements.txt with its pip."
    )
