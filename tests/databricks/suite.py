"""Databricks' SDK against the stand-in, with no plumb in between.

It shows that the stand-in speaks the API's wire format, not that it acts as the service does.
Arguments: the host, the token, the client ID and the client secret.
"""

import json
import sys
import unittest
from typing import Any

from databricks.sdk import WorkspaceClient
from databricks.sdk.errors import (
    BadRequest,
    InvalidParameterValue,
    InvalidState,
    NotFound,
    OperationFailed,
    Unauthenticated,
)
from databricks.sdk.service import compute
from person import Person

HOST, TOKEN, CLIENT_ID, CLIENT_SECRET = sys.argv[1:]
RUNTIME = {"spark_version": "16.4.x-scala2.12"}

client = WorkspaceClient(host=HOST, token=TOKEN, auth_type="pat")
person = Person(client)


def policy(name: str, definition: object) -> str:
    return person.create("policy", {"name": name, "definition": json.dumps(definition)})


class Suite(unittest.TestCase):
    def test_both_logins_work_and_wrong_ones_do_not(self) -> None:
        def principal(secret: str) -> WorkspaceClient:
            return WorkspaceClient(
                host=HOST,
                client_id=CLIENT_ID,
                client_secret=secret,
                auth_type="oauth-m2m",
            )

        id = policy("logins", {})
        self.assertEqual(
            principal(CLIENT_SECRET).cluster_policies.get(id).name, "logins"
        )
        with self.assertRaisesRegex(ValueError, "invalid_client"):
            principal("wrong").cluster_policies.get(id)
        with self.assertRaises(Unauthenticated):
            stranger = WorkspaceClient(host=HOST, token="wrong", auth_type="pat")
            stranger.cluster_policies.get(id)

    def test_each_kind_is_created_edited_and_deleted(self) -> None:
        for kind, key, settings in [
            ("cluster", "cluster_name", RUNTIME),
            ("policy", "name", {"policy_family_id": "personal-vm"}),
            ("pool", "instance_pool_name", {"node_type_id": "m5d.large"}),
            ("job", "name", {}),
            ("pipeline", "name", {}),
        ]:
            with self.subTest(kind):
                id = person.create(kind, {**settings, key: "first"})
                self.assertEqual(person.settings(kind, id)[key], "first")
                person.edit(kind, id, {f"/{key}": "second", "/definition": None})
                self.assertEqual(person.settings(kind, id)[key], "second")
                person.delete(kind, id)
                if kind == "pool":
                    self.assertEqual(person.read(kind, id)["state"], "DELETED")
                else:
                    self.assertRaises(NotFound, person.read, kind, id)

    def test_clusters_pass_through_their_states(self) -> None:
        clusters, size = (
            client.clusters,
            compute.AutoScale(max_workers=3, min_workers=1),
        )
        running = clusters.create(RUNTIME["spark_version"], num_workers=1).result()
        id = running.cluster_id or ""
        resizing = clusters.resize(id, autoscale=size)
        self.assertRaises(InvalidState, clusters.edit, id, RUNTIME["spark_version"])
        person.settle(id)
        resized = resizing.result()
        self.assertEqual(resized.autoscale, size)
        self.assertEqual(resized.spark_context_id, running.spark_context_id)
        person.stop(id)
        person.edit("cluster", id, {"/cluster_name": "stopped"})
        self.assertRaises(InvalidState, clusters.resize, id, num_workers=2)
        self.assertRaises(OperationFailed, clusters.wait_get_cluster_running, id)
        person.start(id)
        self.assertEqual(person.read("cluster", id)["state"], "RUNNING")

    def test_policies_supply_values_to_clusters_and_jobs_but_not_pipelines(
        self,
    ) -> None:
        id = policy(
            "supplies",
            {
                "spark_conf.a.b": {"type": "fixed", "value": True},
                "custom_tags.Size": {"type": "unlimited", "defaultValue": "small"},
                "custom_tags.Never": {"type": "forbidden", "defaultValue": "no"},
            },
        )
        for flag, tags in [(False, None), (True, {"Size": "small"})]:
            written = {"policy_id": id, "apply_policy_default_values": flag}
            spec = {**written, **RUNTIME}
            cluster = person.read("cluster", person.create("cluster", spec))
            task = {"task_key": "a", "new_cluster": spec}
            job = person.settings("job", person.create("job", {"tasks": [task]}))
            for found in [cluster, job["tasks"][0]["new_cluster"]]:
                self.assertEqual(found["spark_conf"], {"a.b": "true"})
                self.assertEqual(found.get("custom_tags"), tags)
                self.assertNotIn("apply_policy_default_values", found)
            self.assertEqual(cluster["spec"]["apply_policy_default_values"], flag)
            pipeline = person.create("pipeline", {"clusters": [written]})
            self.assertEqual(
                person.settings("pipeline", pipeline)["clusters"], [written]
            )

    def test_each_kind_of_rule_refuses_what_contradicts_it(self) -> None:
        rules: list[dict[str, Any]] = [
            {"type": "fixed", "value": 2},
            {"type": "allowlist", "values": [1, 2]},
            {"type": "blocklist", "values": [12]},
            {"type": "regex", "pattern": "[0-9]"},
            {"type": "range", "maxValue": 2},
        ]
        for rule in rules:
            spec = {**RUNTIME, "policy_id": policy(rule["type"], {"num_workers": rule})}
            person.create("cluster", {**spec, "num_workers": 2})
            with self.assertRaisesRegex(InvalidParameterValue, r'num_workers.*is "12"'):
                person.create("cluster", {**spec, "num_workers": 12})
        for name, definition in [
            ("none", {"num_workers": {"type": "forbidden"}}),
            ("list", []),
        ]:
            spec = {**RUNTIME, "policy_id": policy(name, definition)}
            with self.assertRaises(InvalidParameterValue):
                person.create("cluster", {**spec, "num_workers": 0})

    def test_lists_and_long_jobs_come_in_pages(self) -> None:
        for index in range(21):
            person.create("cluster", {**RUNTIME, "cluster_name": f"paged {index}"})
            person.create("job", {"name": f"paged {index}"})
            person.create("pipeline", {"name": f"paged {index}"})
        clusters = [cluster.cluster_name for cluster in client.clusters.list()]
        jobs = [job.settings.name for job in client.jobs.list() if job.settings]
        pipelines = [pipeline.name for pipeline in client.pipelines.list_pipelines()]
        for names in [clusters, jobs, pipelines]:
            self.assertEqual(sum(str(name).startswith("paged") for name in names), 21)
        keys = [f"task{index:03}" for index in range(250)]
        id = person.create("job", {"tasks": [{"task_key": key} for key in keys[::-1]]})
        tasks = person.settings("job", id)["tasks"]
        self.assertEqual([task["task_key"] for task in tasks], keys)

    def test_a_pool_keeps_tags_and_resets_numbers_that_an_edit_leaves_out(self) -> None:
        pool = {"instance_pool_name": "edited", "node_type_id": "m5d.large"}
        id = person.create(
            "pool", {**pool, "custom_tags": {"a": "b"}, "max_capacity": 3}
        )
        client.instance_pools.edit(id, "edited", "m5d.large")
        found = client.instance_pools.get(id)
        self.assertEqual((found.custom_tags, found.max_capacity), ({"a": "b"}, None))
        self.assertIn(
            id, [pool.instance_pool_id for pool in client.instance_pools.list()]
        )

    def test_unknown_routes_and_fields_fail(self) -> None:
        with self.assertRaises(NotFound):
            client.api_client.do("GET", "/api/2.0/clusters/get")
        with self.assertRaisesRegex(BadRequest, "unknown field taskKey"):
            body = {"tasks": [{"task_key": "a", "taskKey": "a"}]}
            client.api_client.do("POST", "/api/2.2/jobs/create", body=body)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
