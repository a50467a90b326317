name: dev-services
runtime: yaml
description: PostgreSQL and Valkey for local development, with passwords that are made once and kept

config:
  database: {type: string, default: app}
  postgresPort: {type: integer, default: 5432}
  valkeyPort: {type: integer, default: 6379}

variables:
  databaseUrl: postgres://${database}:${postgresPassword.result}@127.0.0.1:${postgresPort}/${database}

resources:
  postgresPassword:
    type: host:Password
  valkeyPassword:
    type: host:Password

  folder:
    type: host:Directory
    properties: {path: services}

  # Read by `docker compose` and by your application. Secret content makes the file private.
  environment:
    type: host:File
    properties:
      path: ${folder.path}/.env
      content: |
        POSTGRES_PASSWORD=${postgresPassword.result}
        VALKEY_PASSWORD=${valkeyPassword.result}
        DATABASE_URL=${databaseUrl}
        VALKEY_URL=redis://:${valkeyPassword.result}@127.0.0.1:${valkeyPort}

  compose:
    type: host:File
    properties:
      path: ${folder.path}/compose.yaml
      content: |
        services:
          postgres:
            image: postgres:17
            environment:
              POSTGRES_USER: ${database}
              POSTGRES_PASSWORD: $${POSTGRES_PASSWORD}
            ports: ["127.0.0.1:${postgresPort}:5432"]
          valkey:
            image: valkey/valkey:8
            command: [valkey-server, --requirepass, "$${VALKEY_PASSWORD}"]
            ports: ["127.0.0.1:${valkeyPort}:6379"]

outputs:
  databaseUrl: ${databaseUrl}
  start: docker compose --file ${compose.path} up
