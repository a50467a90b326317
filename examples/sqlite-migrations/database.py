"""A SQLite database as a resource. Its `user_version` counts the migrations that it has had."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import pulumi
from pulumi import dynamic

Properties = dict[str, Any]


def migrate(path: str, migrations: list[str]) -> int:
    """Applies those that the database lacks, each whole or not at all."""
    with closing(sqlite3.connect(path)) as connection:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        for script in migrations[version:]:
            version += 1
            connection.executescript(f"BEGIN;\n{script}\n;PRAGMA user_version = {version}; COMMIT;")
        return version


class Provider(dynamic.ResourceProvider):
    def check(self, olds: Properties, news: Properties) -> dynamic.CheckResult:
        applied = olds.get("migrations", []) if olds.get("path") == news["path"] else []
        failures = []
        if news["migrations"][: len(applied)] != applied:
            reason = "one that has been applied cannot be changed or removed; add another"
            failures.append(dynamic.CheckFailure("migrations", reason))
        return dynamic.CheckResult(news, failures)

    def diff(self, _id: str, olds: Properties, news: Properties) -> dynamic.DiffResult:
        replaces = ["path"] if olds["path"] != news["path"] else []
        behind = olds["version"] < len(news["migrations"])
        return dynamic.DiffResult(changes=bool(replaces) or behind, replaces=replaces)

    def create(self, props: Properties) -> dynamic.CreateResult:
        path = Path(props["path"])
        # Fails on a file that is already there, which a destroy must never take along.
        path.touch(exist_ok=False)
        try:
            version = migrate(props["path"], props["migrations"])
        except sqlite3.Error:
            path.unlink()
            raise
        return dynamic.CreateResult(props["path"], {**props, "version": version})

    def read(self, id_: str, props: Properties) -> dynamic.ReadResult:
        if not Path(id_).exists():
            return dynamic.ReadResult("", {})
        return dynamic.ReadResult(id_, {**props, "version": migrate(id_, [])})

    def update(self, id_: str, _olds: Properties, news: Properties) -> dynamic.UpdateResult:
        return dynamic.UpdateResult({**news, "version": migrate(id_, news["migrations"])})

    def delete(self, id_: str, _props: Properties) -> None:
        Path(id_).unlink(missing_ok=True)


class Database(dynamic.Resource, module="sqlite", name="Database"):
    version: pulumi.Output[int]

    def __init__(self, name: str, path: str, migrations: list[str]) -> None:
        inputs = {"path": path, "migrations": migrations, "version": None}
        super().__init__(Provider(), name, inputs)
