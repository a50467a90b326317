name: ${PROJECT}
description: ${DESCRIPTION}
runtime:
  name: python
  options:
    virtualenv: venv
template:
  description: A settings file with a generated password, in Python
  important: true
  config:
    greeting:
      description: A line for the settings file
      default: hello

config:
  greeting:
    type: string
    default: hello
