"""Prints the requirements in pyproject.toml that this interpreter does not meet, one a line.

The argument is "build", or an extra or a dependency group to add to the build's requirements.
"""

import sys
from importlib import metadata
from pathlib import Path

import tomli
from packaging.requirements import Requirement


def is_met(requirement: Requirement) -> bool:
    if requirement.marker and not requirement.marker.evaluate():
        return True
    try:
        return requirement.specifier.contains(metadata.version(requirement.name), prereleases=True)
    except metadata.PackageNotFoundError:
        return False


def main(job: str) -> None:
    pyproject = tomli.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
    wanted = pyproject["build-system"]["requires"] + pyproject["project"]["dependencies"]
    if job != "build":
        jobs = pyproject["project"]["optional-dependencies"] | pyproject["dependency-groups"]
        wanted += jobs[job]
    for requirement in wanted:
        if not is_met(Requirement(requirement)):
            print(requirement)


if __name__ == "__main__":
    main(sys.argv[1])
