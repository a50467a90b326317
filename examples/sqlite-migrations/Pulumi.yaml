name: sqlite-migrations
description: A SQLite database for each tenant, kept at the latest migration by a dynamic provider
runtime:
  name: python
  options: {virtualenv: venv}

config:
  tenants:
    type: array
    items: {type: string}
    default: [acme, globex]
