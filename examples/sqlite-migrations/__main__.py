"""Add a file to `migrations`, and `plumb up` applies it to every tenant's database."""

from pathlib import Path

import pulumi
from database import Database

migrations = [file.read_text() for file in sorted(Path("migrations").glob("*.sql"))]
tenants: list[str] = pulumi.Config().require_object("tenants")

databases = {name: Database(name, f"{name}.sqlite", migrations) for name in tenants}
pulumi.export("versions", {name: database.version for name, database in databases.items()})
