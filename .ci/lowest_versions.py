"""Prints each requirement of the build, the package and its features, pinned to its lowest."""

import tomllib
from pathlib import Path

settings = tomllib.loads(Path("pyproject.toml").read_text())
project = settings["project"]
requirements = settings["build-system"]["requires"] + project["dependencies"]
for extra, more in project["optional-dependencies"].items():
    if extra != "test":
        requirements += more

for requirement in requirements:
    if ">=" not in requirement:
        raise SystemExit(f"pyproject.toml gives no lowest version for {requirement}")
    print(requirement.replace(">=", "=="))
