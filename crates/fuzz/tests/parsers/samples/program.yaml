config:
  size: {type: integer, default: 3}
  names: {type: List<String>, default: [x, y]}
variables:
  parts: {fn::split: ["-", "a-${size}-é"]}
  joined: {fn::join: [",", "${parts}"]}
  first: {fn::select: [0, "${names}"]}
  json: {fn::toJSON: {a: ["${parts}", 1.5, null], "${first}": true}}
  coded: {fn::fromBase64: {fn::toBase64: "${json}"}}
  hidden: {fn::secret: {fn::readFile: notes.txt}}
  bundle:
    fn::assetArchive:
      a: {fn::stringAsset: "${joined}"}
      b: {fn::fileArchive: ./folder}
outputs:
  all: ["${coded}", "${parts[1]}", "${hidden}", "${bundle}"]
