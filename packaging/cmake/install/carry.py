"""Lays out the programs with the libraries that they take from a conda environment, and their licences.

bin/                      links to the programs
lib/h5prism/              the programs, libraries, Qt plugins and fonts, placed as in the environment
share/doc/h5prism/        the licences
"""

import argparse
import json
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
RUN_PATH = b"$ORIGIN/../lib"

# Loaded by name at run time, so ldd does not list them. cuBLAS is not carried: it is over 500 MB.
LOADED_BY_NAME = ["lib/libopenblas.so.0", "lib/libcurl.so.4"]
QT_PLUGINS = [
    "platforms/libqoffscreen.so",
    "platforms/libqwayland.so",
    "platforms/libqxcb.so",
    "platforminputcontexts/libcomposeplatforminputcontextplugin.so",
    "platforminputcontexts/libibusplatforminputcontextplugin.so",
    "platformthemes/libqxdgdesktopportal.so",
    "wayland-decoration-client/libbradient.so",
    "wayland-shell-integration/libxdg-shell.so",
]
FONTS = ["fonts/DejaVuSans.ttf", "fonts/SourceCodePro-Regular.ttf"]
# FreeType's package holds no licence text. This is what its licence asks of a binary distribution.
FREETYPE_NOTICE = (
    "This software is based in part on the work of the FreeType Team, under the FreeType Licence.\n"
)


def libraries_of(binaries: list[Path], environment: Path) -> set[Path]:
    listing = subprocess.run(["ldd", *binaries], check=True, capture_output=True, text=True).stdout
    if missing := re.findall(r"(\S+) => not found", listing):
        raise SystemExit(f"These libraries were not found: {', '.join(missing)}")
    found = (Path(path) for path in re.findall(r"=> (/.*) \(0x", listing))
    return {environment / "lib" / path.name for path in found if path.is_relative_to(environment)}


def relocate(binary: Path, environment: Path, is_program: bool) -> None:
    """Conda builds its own path into libraries, to find settings and data. Points these at the system's.

    Each new path has the old one's length, because the linker lets strings share their ends.
    """
    prefix = bytes(environment)
    if len(prefix) < len(RUN_PATH):
        raise SystemExit(f"The path {environment} is too short to be replaced; use a longer one")
    data = binary.read_bytes()
    if is_program:  # The path first comes at the start of the run path.
        data = data.replace(prefix, RUN_PATH.ljust(len(prefix), b"\0"), 1)
    for folder in (b"/etc", b"/var"):
        data = data.replace(prefix + folder, b"/" * len(prefix) + folder)
    binary.write_bytes(data.replace(prefix, b"/usr".rjust(len(prefix), b"/")))


def copy_licence(package: dict[str, Any], environment: Path, folder: Path) -> None:
    folder.mkdir(parents=True)
    cached = Path(package["extracted_package_dir"]) / "info/licenses"
    if cached.is_dir():
        shutil.copytree(cached, folder, dirs_exist_ok=True)
    elif installed := [name for name in package["files"] if name.startswith("share/licenses/")]:
        for name in installed:
            shutil.copy(environment / name, folder)
    elif package["name"] == "libfreetype6":
        (folder / "NOTICE").write_text(FREETYPE_NOTICE)
    else:
        raise SystemExit(f"The licence of {package['name']} is not in {cached}; install the package again")


def copy_licences(files: set[Path], built_in: list[str], environment: Path, doc: Path) -> None:
    names = {str(file.resolve().relative_to(environment.resolve())) for file in files}
    index = "h5prism includes these conda-forge packages. Their licences are in licenses/.\n\n"
    for record in sorted(environment.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        if package["name"] in built_in or names.intersection(package["files"]):
            copy_licence(package, environment, doc / "licenses" / package["name"])
            index += f"{package['name']} {package['version']}: {package['license']}\n"
    (doc / "copyright").write_text(index + "pocketfft, from the package gemmi: BSD-3-Clause\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environment", type=Path)
    parser.add_argument("built", type=Path, help="the folder with the programs")
    parser.add_argument("target", type=Path)
    parser.add_argument("--strip", required=True, help="the strip program")
    parser.add_argument("--programs", nargs="+", required=True)
    parser.add_argument("--built-in", nargs="+", required=True, help="packages that are part of the programs")
    arguments = parser.parse_args()
    environment, target = arguments.environment, arguments.target
    private = target / "lib/h5prism"
    window = "h5prism" in arguments.programs

    programs = [arguments.built / name for name in arguments.programs]
    files = {environment / name for name in LOADED_BY_NAME}
    if window:
        files |= {environment / "lib/qt6/plugins" / plugin for plugin in QT_PLUGINS}
    files |= libraries_of([*programs, *files], environment)
    if window:
        files |= {environment / font for font in FONTS}

    copies = {file: private / file.relative_to(environment) for file in files}
    for file, copy in (copies | {program: private / "bin" / program.name for program in programs}).items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
        if file in programs or b".debug_info\0" in copy.read_bytes():
            subprocess.run([arguments.strip, copy], check=True)
        relocate(copy, environment, file in programs)
        copy.chmod(0o755 if file in programs else 0o644)

    (target / "bin").mkdir()
    (target / "bin/h5prism-cli").symlink_to("../lib/h5prism/bin/h5prism-cli")
    if window:
        shutil.copy(HERE / "launch-window.sh", target / "bin/h5prism")
        shutil.copy(HERE / "fonts.conf", private)
        (private / "bin/qt.conf").write_text("[Paths]\nPrefix = ..\nPlugins = lib/qt6/plugins\n")
    copy_licences(files, arguments.built_in, environment, target / "share/doc/h5prism")


if __name__ == "__main__":
    main()
