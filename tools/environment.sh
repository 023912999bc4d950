# Sourced by ./run. Finds or makes a QGIS, then points it at this checkout through a profile of
# its own. Sets $python, $qgis_bin and $plugin. Talks on standard error only.

cache="${COMMUTER_PATTERNS_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/commuter-patterns}"

has_recent_qgis() {
    (cd / && QT_QPA_PLATFORM=offscreen "$1" -c \
        'import sys, pip, qgis.core as q; sys.exit(q.Qgis.versionInt() < 34000)') >/dev/null 2>&1
}

use_installed_qgis() {
    local program candidate
    for program in "$(command -v qgis_process)" /Applications/QGIS*.app/Contents/MacOS/{bin/,}qgis_process; do
        [ -x "$program" ] || continue
        qgis_bin="$(dirname "$program")"
        for candidate in "$qgis_bin/python3" "$qgis_bin/python" "$(command -v python3)"; do
            if has_recent_qgis "$candidate"; then
                python="$candidate"
                # Linux packages keep QGIS's own plugins, Processing among them, off the path.
                export PYTHONPATH="${PYTHONPATH:-}:$qgis_bin/../share/qgis/python/plugins"
                return 0
            fi
        done
    done
    return 1
}

use_conda_qgis() {
    local prefix="$cache/qgis-$1" manager script
    if [ ! -e "$prefix/.complete" ]; then
        manager="$(command -v micromamba || command -v mamba || command -v conda)" || {
            echo "Install QGIS 3.40 or later with pip, or micromamba, then run this again." >&2
            exit 1
        }
        echo "Installing QGIS $1 from conda-forge into $prefix ..." >&2
        rm -rf "$prefix"
        "$manager" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
            "qgis=$1" "${@:2}" pip >&2 || {
            echo "$manager could not install QGIS. Check the network, or install QGIS 3.40 or later yourself." >&2
            exit 1
        }
        touch "$prefix/.complete"
    fi
    export CONDA_PREFIX="$prefix" PATH="$prefix/bin:$PATH" PYTHONNOUSERSITE=1
    set +eu
    for script in "$prefix"/etc/conda/activate.d/*.sh; do . "$script" >/dev/null 2>&1; done
    set -eu
    qgis_bin="$prefix/bin"
    python="$prefix/bin/python"
}

use_own_profile() {
    export QGIS_CUSTOM_CONFIG_PATH="$cache/checkout-$(printf %s "$root$python" | cksum | cut -d' ' -f1)"
    local profile="$QGIS_CUSTOM_CONFIG_PATH/profiles/default" settings
    plugin="$profile/python/plugins/commuter_patterns"
    mkdir -p "$profile/python/plugins" "$profile/QGIS"
    [ -e "$plugin" ] || ln -sfn "$root" "$plugin"
    for settings in "$profile"/QGIS/QGIS{3,4}.ini; do
        [ -e "$settings" ] || printf '[PythonPlugins]\ncommuter_patterns=true\nprocessing=true\n' >"$settings"
    done
    # An empty entry means the working directory, where our processing/ would hide QGIS's.
    PYTHONPATH="$(printf %s "${PYTHONPATH:-}:$profile/python/plugins" | tr -s : | sed 's/^://')"
    export PYTHONPATH
    if [ "$PWD" -ef "$root" ]; then export PYTHONSAFEPATH=1; fi
}

# provide_packages NAME REQUIREMENTS: shared by all checkouts that ask the same of the same Python.
provide_packages() {
    local parent folder
    parent="$cache/$1-$({ echo "$python"; cat "$2"; } | cksum | cut -d' ' -f1)"
    folder="$(cat "$parent/folder" 2>/dev/null || true)"
    if [ ! -d "$folder" ] || [ "$python" -nt "$parent/folder" ]; then
        folder="$("$python" "$root/tools/provide_packages.py" "$parent" "$2")"
        mkdir -p "$folder"
        printf %s "$folder" >"$parent/folder"
    fi
    export PYTHONPATH="$folder/newer-copies:$PYTHONPATH:$folder"
}

requirements="$root/requirements.txt"
if [ -n "${COMMUTER_PATTERNS_OLDEST:-}" ]; then
    # The oldest QGIS that we claim, with the oldest release series of each package.
    use_conda_qgis 3.40 "$(sed -n 's/^numpy>=\([0-9.]*\).*/numpy=\1/p' "$requirements")"
    sed -E 's/>=([0-9.]*).*/==\1.*/' "$requirements" >"$CONDA_PREFIX/oldest.txt"
    requirements="$CONDA_PREFIX/oldest.txt"
elif [ -n "${COMMUTER_PATTERNS_NEWEST:-}" ]; then
    # QGIS brings an older Python, so the newest one, from .python-version, can run only the core.
    python="$(cd "$root" && python3 -Ic 'import sys; print(sys.executable)')"
else
    use_installed_qgis || use_conda_qgis 3.44
fi
use_own_profile
provide_packages packages "$requirements"
