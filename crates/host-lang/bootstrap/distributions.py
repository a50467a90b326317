"""Prints the installed distributions as JSON, each with its `pulumi-plugin.json` if it has one."""

from __future__ import annotations

import json
import re
import sys
from importlib import metadata, util
from pathlib import Path


def plugin_file(distribution: metadata.Distribution, module: str) -> str | None:
    folders = [str(distribution.locate_file(module))]
    # An editable install lies elsewhere. Finding a top-level module does not import it.
    if module.isidentifier() and module not in sys.modules:
        spec = util.find_spec(module)
        folders.extend(spec.submodule_search_locations or [] if spec else [])
    files = (Path(folder, "pulumi-plugin.json") for folder in folders)
    return next((str(file) for file in files if file.is_file()), None)


def main() -> None:
    found: dict[str, dict[str, str | None]] = {}
    for distribution in metadata.distributions():
        name = re.sub(r"[-_.]+", "-", distribution.metadata["Name"] or "").lower()
        if name and name not in found:
            plugin = plugin_file(distribution, name.replace("-", "_"))
            found[name] = {"name": name, "version": distribution.version, "plugin": plugin}
    json.dump(list(found.values()), sys.stdout)


if __name__ == "__main__":
    main()
