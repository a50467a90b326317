name: ${PROJECT}
description: ${DESCRIPTION}
runtime: yaml
template:
  description: A settings file with a generated password, in YAML
  important: true
  config:
    greeting:
      description: A line for the settings file
      default: hello

config:
  greeting:
    type: string
    default: hello

resources:
  # Generated once, and kept encrypted in the state.
  password:
    type: host:Password
    properties:
      length: 24
  settings:
    type: host:File
    properties:
      path: ${pulumi.stack}.env
      content: |
        GREETING=${greeting}
        PASSWORD=${password.result}

outputs:
  path: ${settings.path}
  password: ${password.result}
