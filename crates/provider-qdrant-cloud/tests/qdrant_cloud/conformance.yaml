cases:
  environment:
    type: qdrant-cloud:index/accountsHybridCloudEnvironment:AccountsHybridCloudEnvironment
    inputs:
      name: edge-${run}
      configuration:
        namespace: qdrant
        tolerations: [{operator: TOLERATION_OPERATOR_EXISTS}]
    update: {name: "other-${run}"}
    identity: {configuration: {namespace: other}}
    waive:
      import.bootstrapCommands: generating them again would mint new credentials
      import.bootstrapCommandsVersion: only the state has it
  cluster:
    type: qdrant-cloud:index/accountsCluster:AccountsCluster
    inputs:
      name: main-${run}
      cloudProvider: aws
      cloudRegion: eu-central-1
      labels: [{key: a, value: b}]
      configuration:
        numberOfNodes: 1
        nodeConfiguration: {packageId: 00000000-0000-4000-8000-000000000b01}
    update: {name: "other-${run}"}
    identity: {cloudProvider: gcp, cloudRegion: us-west-2}
  key:
    type: qdrant-cloud:index/accountsDatabaseApiKeyV2:AccountsDatabaseApiKeyV2
    inputs: {clusterId: "${cluster.id}", name: first}
    identity: {name: second, expiresAt: "2040-01-01T00:00:00Z"}
    importId: ${cluster.id}/${self.id}
    waive:
      update: every input replaces a key
      import.key: it is returned once
  authKey:
    type: qdrant-cloud:index/accountsAuthKey:AccountsAuthKey
    inputs: {clusterIds: ["${cluster.id}"]}
    identity: {clusterIds: [other]}
    waive:
      update: every input replaces a key
      import.token: it is returned once
  schedule:
    type: qdrant-cloud:index/accountsBackupSchedule:AccountsBackupSchedule
    inputs: {clusterId: "${cluster.id}", cronExpression: "@daily", retentionPeriod: 72h0m0s}
    update: {cronExpression: "@weekly"}
    identity: {clusterId: other}
    importId: ${cluster.id}/${self.id}
  backup:
    type: qdrant-cloud:index/accountsManualBackup:AccountsManualBackup
    inputs: {clusterId: "${cluster.id}"}
    update: {displayName: renamed}
    identity: {clusterId: other, retentionPeriod: 48h}
  role:
    type: qdrant-cloud:index/accountsRole:AccountsRole
    inputs: {name: "reader-${run}", permissions: [{value: "read:clusters"}]}
    update: {description: Reads}
    waive:
      identity: no input replaces a role
  grant:
    type: qdrant-cloud:index/accountsUserRoles:AccountsUserRoles
    inputs: {userEmail: alice@example.com, roleIds: ["${role.id}"]}
    update: {userEmail: bob@example.com}
    waive:
      identity: no input replaces an assignment
      import: assignments cannot be imported
      gone: revoked roles are drift, and are granted again
