"""Usage: make_mirror.py DIRECTORY

Repacks the Python that runs this, its ansible-core and what that needs, as the files that uv downloads: a package
index in simple/, and python.tar.gz with its description in pythons.json. The index also has the package `greeting`.
Prints the version of ansible-core.
"""

from __future__ import annotations

import json
import platform
import re
import subprocess
import sys
import sysconfig
import tarfile
import zipfile
from importlib import metadata, util
from pathlib import Path

# The packages of each distribution. Not every installer records them.
DISTRIBUTIONS = {
    "ansible-core": ["ansible"],
    "cffi": ["cffi", "_cffi_backend"],
    "cryptography": ["cryptography"],
    "jinja2": ["jinja2"],
    "markupsafe": ["markupsafe"],
    "packaging": ["packaging"],
    "pycparser": ["pycparser"],
    "pyyaml": ["yaml"],
    "resolvelib": ["resolvelib"],
}
UNUSED = re.compile(
    r"/(__pycache__|site-packages|test|idlelib|ensurepip|config-[^/]*)/|_tkinter|_sqlite3|_test[^/]*\.so"
)


def files_under(path: Path, base: Path) -> dict[str, Path]:
    files = {str(file.relative_to(base)): file for file in [path, *path.rglob("*")] if file.is_file()}
    return {name: file for name, file in files.items() if "__pycache__" not in name}


def write_wheel(mirror: Path, name: str, version: str, files: dict[str, bytes], texts: dict[str, str]) -> None:
    stem = f"{name.replace('-', '_')}-{version}"
    directory = mirror / "simple" / name
    directory.mkdir(parents=True)
    texts = {"WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n", "RECORD": "", **texts}
    with zipfile.ZipFile(directory / f"{stem}-py3-none-any.whl", "w") as wheel:
        for path, content in files.items():
            wheel.writestr(path, content)
        for path, text in texts.items():
            wheel.writestr(f"{stem}.dist-info/{path}", text)


def repack(mirror: Path, name: str, modules: list[str]) -> list[Path]:
    try:
        distribution = metadata.distribution(name)
    except metadata.PackageNotFoundError:  # This build of cryptography does without cffi.
        return []
    files: dict[str, Path] = {}
    for module in modules:
        spec = util.find_spec(module)
        assert spec and spec.origin
        path = Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin)
        files |= files_under(path, path.parent)
    requires = "".join(f"Requires-Dist: {requirement}\n" for requirement in distribution.requires or [])
    texts = {
        "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {distribution.version}\n{requires}",
        "entry_points.txt": distribution.read_text("entry_points.txt") or "",
    }
    write_wheel(mirror, name, distribution.version, {path: file.read_bytes() for path, file in files.items()}, texts)
    return list(files.values())


def write_python(mirror: Path, package_files: list[Path]) -> None:
    major, minor, patch = sys.version_info[:3]
    library, program = Path(sysconfig.get_path("stdlib")), Path(sys.executable).resolve()
    files = files_under(library, library.parent.parent)
    files = {name: file for name, file in files.items() if not UNUSED.search(name)}
    files[f"bin/python{major}.{minor}"] = program

    # A Python that brings its own shared libraries looks for them in lib/.
    binaries = [program, *(file for file in [*files.values(), *package_files] if file.suffix == ".so")]
    needed = subprocess.run(["ldd", *binaries], capture_output=True, text=True, check=False).stdout
    for name in re.findall(r"(\S+) => ", needed):
        if (library.parent / name).exists():
            files[f"lib/{name}"] = library.parent / name

    with tarfile.open(mirror / "python.tar.gz", "w:gz", compresslevel=0, dereference=True) as archive:
        for name, file in files.items():
            archive.add(file, f"python/{name}")
    description = {
        "name": "cpython", "arch": {"family": platform.machine(), "variant": None}, "os": "linux", "libc": "gnu",
        "major": major, "minor": minor, "patch": patch, "prerelease": "", "variant": None, "sha256": None,
        "url": "MIRROR/python.tar.gz",
    }  # fmt: skip
    (mirror / "pythons.json").write_text(json.dumps({"python": description}))


def main(mirror: Path) -> None:
    write_python(mirror, [file for name, modules in DISTRIBUTIONS.items() for file in repack(mirror, name, modules)])
    about = {"METADATA": "Metadata-Version: 2.1\nName: greeting\nVersion: 1.0\n"}
    write_wheel(mirror, "greeting", "1.0", {"greeting.py": b"TEXT = 'hello'\n"}, about)
    print(metadata.version("ansible-core"))


main(Path(sys.argv[1]))
