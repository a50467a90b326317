name: link-order
description: What `cc` deploys, to see which functions a common run calls.
runtime: yaml
packages:
  random:
    source: terraform-provider
    parameters: [registry.terraform.io/hashicorp/random, 3.9.0]
config:
  word: {type: string, default: first}
resources:
  id:
    type: random:Id
    properties: {byteLength: 8}
  password:
    type: random:Password
    properties:
      length: 16
      keepers: {word: "${word}", id: "${id.hex}"}
  file:
    type: host:File
    properties: {path: file.txt, content: "${word} ${id.hex}"}
outputs:
  id: ${id.hex}
