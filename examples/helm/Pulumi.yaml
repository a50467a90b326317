name: helm
runtime: yaml
description: Installs a local chart, with a generated password among its values

plumb:
  providers: [kubernetes]

config:
  replicas:
    type: integer
    default: 1

resources:
  password:
    type: host:Password
    properties:
      length: 24

  site:
    type: kubernetes:helm.sh/v3:Release
    properties:
      chart: ./chart
      name: site
      atomic: true
      timeout: 120
      valueYamlFiles:
        - fn::fileAsset: production.yaml
      values:
        replicaCount: ${replicas}
        password: ${password.result}

outputs:
  revision: ${site.status.revision}
  objects: ${site.resourceNames}
