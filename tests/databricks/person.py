"""Someone who works in a workspace through Databricks' SDK, behind plumb's back.

Each line of standard input is `[host, token, method, arguments...]` in JSON, for a method
of `Person`. Each gets a line with `{"result": ...}` or `{"error": ...}`.
"""

import inspect
import json
import sys
import traceback
from collections.abc import Callable
from typing import Any

from databricks.sdk import WorkspaceClient
from databricks.sdk.service import compute, jobs, pipelines

Json = dict[str, Any]

SETTINGS: dict[str, Any] = {
    "cluster": compute.ClusterSpec,
    "policy": compute.Policy,
    "pool": compute.InstancePoolAndStats,
    "job": jobs.JobSettings,
    "pipeline": pipelines.PipelineSpec,
}
KEYS = {
    "cluster": "cluster_id",
    "policy": "policy_id",
    "pool": "instance_pool_id",
    "job": "job_id",
    "pipeline": "pipeline_id",
}
READS = {
    "cluster": "/api/2.1/clusters/get?cluster_id=",
    "policy": "/api/2.0/policies/clusters/get?policy_id=",
    "pool": "/api/2.0/instance-pools/get?instance_pool_id=",
    "job": "/api/2.2/jobs/get?job_id=",
    "pipeline": "/api/2.0/pipelines/",
}


def call(method: Callable[..., Any], fields: Json) -> Any:
    """Passes those of the fields that the method takes."""
    taken = inspect.signature(method).parameters
    return method(**{key: value for key, value in fields.items() if key in taken})


def put(document: Any, pointer: str, value: object) -> None:
    *parents, last = pointer.split("/")[1:]
    for key in parents:
        is_list = isinstance(document, list)
        document = document[int(key)] if is_list else document.setdefault(key, {})
    document[last] = value


class Person:
    def __init__(self, client: WorkspaceClient) -> None:
        self.client = client
        self.apis: dict[str, Any] = {
            "cluster": client.clusters,
            "policy": client.cluster_policies,
            "pool": client.instance_pools,
            "job": client.jobs,
            "pipeline": client.pipelines,
        }

    def read(self, kind: str, id: str) -> Json:
        """The SDK drops what it does not know, so its view is checked against the reply."""
        if kind == "cluster":
            self.settle(id)
        found: Json = self.apis[kind].get(id).as_dict()
        raw = self.client.api_client.do("GET", url=self.url(READS[kind] + id))
        assert "next_page_token" in raw or found == raw, (found, raw)
        return found

    def settings(self, kind: str, id: str) -> Json:
        found = self.read(kind, id)
        inner: Json = found.get("settings") or found.get("spec") or found
        return inner

    def create(self, kind: str, settings: Json) -> str:
        made = call(self.apis[kind].create, vars(SETTINGS[kind].from_dict(settings)))
        id = str(getattr(made, KEYS[kind]))
        if kind == "cluster":
            self.settle(id)
        return id

    def edit(self, kind: str, id: str, changes: Json) -> None:
        """Sets each JSON pointer to its value, and writes the whole object back."""
        settings = self.settings(kind, id)
        for pointer, value in changes.items():
            put(settings, pointer, value)
        typed = SETTINGS[kind].from_dict(settings)
        if kind == "job":
            self.client.jobs.reset(int(id), typed)
        elif kind == "pipeline":
            call(self.client.pipelines.update, {**vars(typed), "pipeline_id": id})
        else:
            call(self.apis[kind].edit, {**vars(typed), KEYS[kind]: id})

    def delete(self, kind: str, id: str) -> None:
        if kind == "cluster":
            self.client.clusters.permanent_delete(id)
        else:
            self.apis[kind].delete(int(id) if kind == "job" else id)

    def start(self, id: str) -> None:
        self.client.clusters.start(id)

    def stop(self, id: str) -> None:
        self.client.clusters.delete(id)

    def settle(self, id: str) -> None:
        """The stand-in's clusters come to rest after one read."""
        self.client.clusters.get(id)

    def permissions(self, id: str) -> Json:
        entries = self.client.jobs.get_permissions(id).as_dict()["access_control_list"]
        return {
            entry.get("user_name") or entry["group_name"]: level["permission_level"]
            for entry in entries
            for level in entry["all_permissions"]
        }

    def url(self, path: str) -> str:
        return f"{self.client.config.host}{path}"


def main() -> None:
    people: dict[str, Person] = {}
    for line in sys.stdin:
        host, token, method, *arguments = json.loads(line)
        try:
            if host not in people:
                client = WorkspaceClient(host=host, token=token, auth_type="pat")
                people[host] = Person(client)
            answer = {"result": getattr(people[host], method)(*arguments)}
        except Exception:  # noqa: BLE001 - the test that asked reports it
            answer = {"error": traceback.format_exc()}
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
