# Thirty resources that moto creates quickly. main.tf describes the same ones.
name: demo
runtime: yaml
packages:
  aws:
    source: terraform-provider
    parameters: [registry.terraform.io/hashicorp/aws, 6.46.0]
variables:
  account:
    fn::invoke: {function: "aws:getCallerIdentity", return: accountId}
  zones:
    fn::invoke: {function: "aws:getAvailabilityZones", arguments: {state: available}, return: names}
  readAssets:
    fn::invoke:
      function: aws:getIamPolicyDocument
      arguments:
        statements:
          - actions: ["s3:GetObject", "s3:ListBucket"]
            resources: ["${assets.arn}", "${assets.arn}/*"]
          - actions: ["kms:Decrypt"]
            resources: ["${key.arn}"]
      return: json
resources:
  network:
    type: aws:Vpc
    properties: {cidrBlock: 10.0.0.0/16, enableDnsHostnames: true, tags: {Name: shop}}
  publicA:
    type: aws:Subnet
    properties: {vpcId: "${network.id}", cidrBlock: 10.0.1.0/24, availabilityZone: "${zones[0]}"}
  publicB:
    type: aws:Subnet
    properties: {vpcId: "${network.id}", cidrBlock: 10.0.2.0/24, availabilityZone: "${zones[1]}"}
  privateA:
    type: aws:Subnet
    properties: {vpcId: "${network.id}", cidrBlock: 10.0.3.0/24, availabilityZone: "${zones[0]}"}
  privateB:
    type: aws:Subnet
    properties: {vpcId: "${network.id}", cidrBlock: 10.0.4.0/24, availabilityZone: "${zones[1]}"}
  gateway:
    type: aws:InternetGateway
    properties: {vpcId: "${network.id}"}
  routes:
    type: aws:RouteTable
    properties:
      vpcId: ${network.id}
      routes: [{cidrBlock: 0.0.0.0/0, gatewayId: "${gateway.id}"}]
  routesA:
    type: aws:RouteTableAssociation
    properties: {subnetId: "${publicA.id}", routeTableId: "${routes.id}"}
  routesB:
    type: aws:RouteTableAssociation
    properties: {subnetId: "${publicB.id}", routeTableId: "${routes.id}"}
  web:
    type: aws:SecurityGroup
    properties:
      name: web
      vpcId: ${network.id}
      ingresses:
        - {protocol: tcp, fromPort: 443, toPort: 443, cidrBlocks: [0.0.0.0/0]}
        - {protocol: tcp, fromPort: 80, toPort: 80, cidrBlocks: [0.0.0.0/0], description: redirects}
      egresses:
        - {protocol: "-1", fromPort: 0, toPort: 0, cidrBlocks: [0.0.0.0/0]}
  database:
    type: aws:SecurityGroup
    properties:
      name: database
      vpcId: ${network.id}
      ingresses:
        - {protocol: tcp, fromPort: 5432, toPort: 5432, securityGroups: ["${web.id}"]}
  role:
    type: aws:IamRole
    properties:
      name: shop
      assumeRolePolicy:
        fn::toJSON:
          Version: "2012-10-17"
          Statement:
            - {Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: ec2.amazonaws.com}}
  reader:
    type: aws:IamPolicy
    properties: {name: read-assets, policy: "${readAssets}"}
  attachment:
    type: aws:IamRolePolicyAttachment
    properties: {role: "${role.name}", policyArn: "${reader.arn}"}
  writer:
    type: aws:IamRolePolicy
    properties:
      name: write-orders
      role: ${role.name}
      policy:
        fn::toJSON:
          Version: "2012-10-17"
          Statement:
            - {Effect: Allow, Action: ["dynamodb:PutItem", "dynamodb:Query"], Resource: "${orders.arn}"}
  profile:
    type: aws:IamInstanceProfile
    properties: {name: shop, role: "${role.name}"}
  key:
    type: aws:KmsKey
    properties: {description: shop, deletionWindowInDays: 7}
  keyAlias:
    type: aws:KmsAlias
    properties: {name: alias/shop, targetKeyId: "${key.keyId}"}
  assets:
    type: aws:S3Bucket
    properties: {bucket: "assets-${account}", forceDestroy: true}
  logs:
    type: aws:S3Bucket
    properties: {bucket: "logs-${account}"}
  versioning:
    type: aws:S3BucketVersioning
    properties:
      bucket: ${logs.bucket}
      versioningConfiguration: {status: Enabled}
  encryption:
    type: aws:S3BucketServerSideEncryptionConfiguration
    properties:
      bucket: ${logs.bucket}
      rules:
        - applyServerSideEncryptionByDefault: {sseAlgorithm: "aws:kms", kmsMasterKeyId: "${key.arn}"}
  blocking:
    type: aws:S3BucketPublicAccessBlock
    properties: {bucket: "${assets.bucket}", blockPublicAcls: true, ignorePublicAcls: true}
  access:
    type: aws:S3BucketPolicy
    properties:
      bucket: ${logs.bucket}
      policy:
        fn::toJSON:
          Version: "2012-10-17"
          Statement:
            - {Effect: Allow, Action: "s3:PutObject", Resource: "${logs.arn}/*", Principal: {AWS: "${role.arn}"}}
  page:
    type: aws:S3Object
    properties: {bucket: "${assets.bucket}", key: index.html, content: hello, contentType: text/html}
  orders:
    type: aws:DynamodbTable
    properties:
      name: orders
      billingMode: PAY_PER_REQUEST
      hashKey: customer
      rangeKey: placed
      attributes: [{name: customer, type: S}, {name: placed, type: "N"}]
  sessions:
    type: aws:DynamodbTable
    properties:
      name: sessions
      billingMode: PAY_PER_REQUEST
      hashKey: token
      attributes: [{name: token, type: S}]
      ttl: {attributeName: expires, enabled: true}
  password:
    type: aws:SsmParameter
    properties: {name: /shop/password, type: SecureString, value: medlar-and-quince}
  events:
    type: aws:CloudwatchLogGroup
    properties: {name: /shop/events, retentionInDays: 14}
  alerts:
    type: aws:SnsTopic
    properties: {name: alerts}
outputs:
  vpc: ${network.id}
  bucket: ${assets.bucket}
