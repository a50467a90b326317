# Every feature of a schema that the generators treat apart.
name: kit
version: 1.2.0
description: A kit of parts.
language:
  nodejs: {liftSingleValueMethodReturns: true}
  python: {liftSingleValueMethodReturns: true}
  go: {liftSingleValueMethodReturns: true}
config:
  variables:
    region: {type: string, default: north}
    retryLimit: {type: integer, defaultInfo: {environment: [KIT_RETRIES]}}
provider:
  inputProperties:
    region: {type: string}
    retryLimit: {type: integer}
  properties:
    region: {type: string}
types:
  kit:index:Colour:
    type: string
    description: What a part is painted.
    enum:
      - {value: red, description: The usual one.}
      - {value: sea-green}
      - {value: puce, deprecationMessage: Nobody liked it.}
  kit:index:Size: {type: integer, enum: [{name: Small, value: 1}, {name: Large, value: 2}]}
  kit:index:Rule:
    type: object
    required: [portNumber]
    properties:
      portNumber: {type: integer}
      allowAll: {type: boolean, default: false}
      items: {type: array, items: {type: string}}
      nextRule: {$ref: "#/types/kit:index:Rule"}
  kit:net/edge:Route:
    type: object
    required: [rule]
    properties:
      rule: {$ref: "#/types/kit:index:Rule"}
      shades: {type: object, additionalProperties: {type: array, items: {$ref: "#/types/kit:index:Colour"}}}
resources:
  kit:index:Part:
    description: One part.
    aliases: [{type: "kit:index:Piece"}]
    requiredInputs: [partName]
    inputProperties: &part
      partName: {type: string, description: What it is called., replaceOnChanges: true}
      colour: {$ref: "#/types/kit:index:Colour", default: red}
      size: {$ref: "#/types/kit:index:Size"}
      kind: {type: string, const: part}
      weight: {type: number, defaultInfo: {environment: [KIT_WEIGHT]}}
      apiKey: {type: string, secret: true}
      oldName: {type: string, deprecationMessage: Use partName.}
      mainRule: {$ref: "#/types/kit:index:Rule"}
      rules: {type: array, items: {$ref: "#/types/kit:index:Rule"}}
      labels: {type: object, additionalProperties: {type: string}}
      either: {oneOf: [{type: string}, {type: integer}]}
      manual: {$ref: "pulumi.json#/Asset"}
    required: [partName, colour]
    properties: *part
    stateInputs: {properties: {partName: {type: string}}}
    methods: {weigh: "kit:index:Part/weigh"}
  kit:net/edge:Gateway:
    deprecationMessage: Use a Part.
    inputProperties: &gateway
      route: {$ref: "#/types/kit:net%2Fedge:Route"}
      part: {$ref: "#/resources/kit:index:Part"}
      bucket: {$ref: "/other/v1.0.0/schema.json#/resources/other:index:Bucket"}
    properties: *gateway
  kit:index:Bundle:
    isComponent: true
    requiredInputs: [count]
    inputProperties:
      count: {type: integer, plain: true}
      rules: {type: array, plain: true, items: {$ref: "#/types/kit:index:Rule", plain: true}}
    properties:
      parts: {type: array, items: {$ref: "#/resources/kit:index:Part"}}
functions:
  kit:index:Part/weigh:
    inputs:
      required: [__self__]
      properties: {__self__: {$ref: "#/resources/kit:index:Part"}, unitName: {type: string}}
    outputs: {required: [unitName], properties: {unitName: {type: string}}}
  kit:index:getPart:
    description: Looks a part up.
    inputs: &query
      required: [partName]
      properties:
        partName: {type: string}
        mainRule: {$ref: "#/types/kit:index:Rule"}
        limit: {type: integer, default: 10}
    outputs: *query
  kit:index:shout:
    inputs: {required: [text], properties: {text: {type: string}}}
    multiArgumentInputs: [text]
    outputs: {type: string}
