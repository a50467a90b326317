"""Fails when an example pins one of our providers to a version older than the release."""

import argparse
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# The files in which a project names versions.
MANIFESTS = (
    "*.yaml",
    "*.yml",
    "*.tf",
    "*.toml",
    "package.json",
    "go.mod",
    "requirements*.txt",
)
NUMBER = r"v?(?P<version>\d+\.\d+(?:\.\d+)?(?:-[0-9A-Za-z.-]+)?)"
# What may stand between a name and its version, as in `": "^`, `==`, `@` or ` = "~> `.
BETWEEN = r"""[\s"':=@^~<>]+"""
VERSION_KEY = re.compile(rf"\bversion{BETWEEN}{NUMBER}")


def order(version: str) -> tuple[list[int], bool, list[tuple[int, int, str]]]:
    """A key that sorts as semver does."""
    core, _, early = version.partition("-")
    numbers = ([int(part) for part in core.split(".")] + [0])[:3]
    parts = [
        (0, int(it), "") if it.isdigit() else (1, 0, it) for it in early.split(".")
    ]
    return numbers, not early, parts


def depth(line: str) -> int:
    return len(line) - len(line.lstrip())


def ancestors(lines: list[str], at: int) -> list[int]:
    """The line itself, and then those under which it is indented."""
    found = [at]
    for above in reversed(range(at)):
        if lines[above].strip() and depth(lines[above]) < depth(lines[found[-1]]):
            found.append(above)
    return found


def block(lines: list[str], at: int) -> str:
    """A line with all that is indented under it."""
    end = at + 1
    while end < len(lines) and (
        not lines[end].strip() or depth(lines[end]) > depth(lines[at])
    ):
        end += 1
    return "\n".join(lines[at:end])


def is_about(name: str, lines: list[str], at: int) -> bool:
    """Whether a `version` key is in the package's entry, or in the options of a resource of its."""
    chain = ancestors(lines, at)
    if any(
        re.search(rf"""(^|[\s"'{{]){name}["']?\s*[:=]\s*($|{{)""", lines[it])
        for it in chain
    ):
        return True
    typed = re.compile(rf"""\btype:\s*["']?(pulumi:providers:)?{name}\b""")
    for place, line in enumerate(chain):
        if re.search(r"\boptions:", lines[line]):
            is_own_line = lines[line].lstrip().startswith(
                "options:"
            ) and place + 1 < len(chain)
            return bool(
                typed.search(block(lines, chain[place + 1] if is_own_line else line))
            )
    return False


def pins(package: str, text: str) -> Iterator[tuple[int, str]]:
    """Each version that the text gives the package, with the number of its line."""
    name = re.escape(package).replace(r"\-", "[-_]")
    beside = re.compile(rf"{name}(?:/[\w/]+)?{BETWEEN}{NUMBER}")
    lines = text.expandtabs().splitlines()
    for at, line in enumerate(lines):
        found = beside.search(line)
        if not found and "version" in line and is_about(name, lines, at):
            found = VERSION_KEY.search(line)
        if found:
            yield at + 1, found["version"]


def manifests(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(
            it for it in folders if it not in ("node_modules", "venv", ".venv")
        )
        paths = (Path(parent, file) for file in sorted(files))
        yield from (path for path in paths if any(path.match(it) for it in MANIFESTS))


def read(path: Path) -> str:
    data = path.read_bytes()
    is_wide = data.startswith((b"\xff\xfe", b"\xfe\xff"))
    return data.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--version", required=True, help="the version of the release")
    parser.add_argument("examples", type=Path, help="the folder to search")
    parser.add_argument("packages", nargs="+", help="the providers' names")
    arguments = parser.parse_args()
    if not (release := re.fullmatch(NUMBER, arguments.version)):
        parser.error(f"'{arguments.version}' is not a version such as 1.2.3")
    if not arguments.examples.is_dir():
        parser.error(f"{arguments.examples} is not a folder")
    stale = [
        f"{path}:{line}: {package} is pinned to {version}: change it to {release['version']}"
        for path in manifests(arguments.examples)
        for package in arguments.packages
        for line, version in pins(package, read(path))
        if order(version) < order(release["version"])
    ]
    for problem in stale:
        print(problem, file=sys.stderr)
    return 1 if stale else 0


if __name__ == "__main__":
    sys.exit(main())
