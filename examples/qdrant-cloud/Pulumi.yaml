name: qdrant-cloud
runtime: yaml
description: A Qdrant Cloud cluster with nightly backups and a key that can read one collection

plumb:
  providers: [qdrant-cloud]

variables:
  packages:
    fn::invoke:
      function: qdrant-cloud:index/getBookingPackages:getBookingPackages
      arguments: {cloudProvider: aws, cloudRegion: eu-central-1}
      return: packages

resources:
  cluster:
    type: qdrant-cloud:index/accountsCluster:AccountsCluster
    properties:
      name: search
      cloudProvider: aws
      cloudRegion: eu-central-1
      configuration:
        numberOfNodes: 1
        nodeConfiguration:
          packageId: ${packages[0].id}
        databaseConfiguration:
          service: {jwtRbac: true}

  nightly:
    type: qdrant-cloud:index/accountsBackupSchedule:AccountsBackupSchedule
    properties:
      clusterId: ${cluster.id}
      cronExpression: 0 3 * * *
      retentionPeriod: 168h

  reader:
    type: qdrant-cloud:index/accountsDatabaseApiKeyV2:AccountsDatabaseApiKeyV2
    properties:
      clusterId: ${cluster.id}
      name: storefront
      collectionAccessRules:
        - collectionName: products
          accessType: COLLECTION_ACCESS_RULE_ACCESS_TYPE_READ_ONLY

outputs:
  url: ${cluster.url}
  key: ${reader.key}
