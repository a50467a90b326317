"""A program on DevZero's published SDK."""

import pulumi
from pulumi_devzero import resources as dz

cluster = dz.Cluster("cluster", name="production")
policy = dz.WorkloadPolicy(
    "policy",
    name="right-sizing",
    action_triggers=["on_detection"],
    detection_triggers=["pod_creation", "pod_reschedule"],
    cpu_vertical_scaling=dz.VerticalScalingArgsArgs(
        enabled=True, target_percentile=0.7
    ),
)
dz.WorkloadPolicyTarget(
    "target",
    name="all",
    policy_id=policy.id,
    cluster_ids=[cluster.id],
    kind_filter=["Rollout"],
)
dz.WorkloadRule(
    "rule",
    cluster_id=cluster.id,
    namespace="shop",
    kind="Deployment",
    name="web",
    containers=[
        {
            "container_name": "app",
            "memory_rule": {"enabled": True, "limit_use_rss": True},
        }
    ],
)
nodes = dz.NodePolicy(
    "nodes", name="spot", aws={"instance_store_policy": "INSTANCE_STORE_POLICY_RAID0"}
)
dz.NodePolicyTarget(
    "node-target", name="spot", policy_id=nodes.id, cluster_ids=[cluster.id]
)

found = dz.get_cluster_id_by_name_output(name=cluster.name, liveness="PREFER_LIVE")
pulumi.export("found", found.cluster_id)
