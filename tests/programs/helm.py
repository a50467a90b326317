"""Installs one release and imports another, with Pulumi's published Kubernetes SDK."""

import os

import pulumi
from pulumi_kubernetes.helm.v3 import Release

web = Release(
    "web",
    chart="./app",
    value_yaml_files=[pulumi.FileAsset("values.yaml")],
    values={
        "size": int(os.environ["SIZE"]),
        "colour": None,
        "token": pulumi.Output.secret("hush-hush"),
    },
)

Release(
    "earlier",
    chart="app",
    name="earlier",
    values={"size": 3},
    opts=pulumi.ResourceOptions(import_=f"{os.environ['NAMESPACE']}/earlier"),
)

pulumi.export("name", web.name)
pulumi.export("revision", web.status.revision)
pulumi.export("objects", web.resource_names)
