"""Lists the packages, which setuptools cannot find in folders that install under other names."""

from pathlib import Path

from setuptools import setup

FOLDERS = {"newszoo": "zoo"} | {f"newszoo.{name}": name for name in ("export", "train", "serve", "cli")}
PACKAGES = [
    ".".join((package, *marker.parent.parts[1:]))
    for package, folder in FOLDERS.items()
    for marker in Path(folder).rglob("__init__.py")
]

setup(package_dir=FOLDERS, packages=[*PACKAGES, "newszoo.starters", "newszoo.serve.console"])
