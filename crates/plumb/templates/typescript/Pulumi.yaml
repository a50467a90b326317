name: ${PROJECT}
description: ${DESCRIPTION}
runtime: nodejs
template:
  description: A settings file with a generated password, in TypeScript
  important: true
  config:
    greeting:
      description: A line for the settings file
      default: hello

config:
  greeting:
    type: string
    default: hello
