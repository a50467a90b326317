"""Prints what Databricks' SDK can send, one line for each request, struct and enum.

Name { field: type, required!: type, list: [type], map: {type} }
Name = VALUE | VALUE
"""

import dataclasses
import enum
import inspect
import typing
from collections.abc import Callable

from databricks.sdk.service import compute, jobs, pipelines

REQUESTS: dict[str, Callable[..., object]] = {
    "CreateCluster": compute.ClustersAPI.create,
    "EditCluster": compute.ClustersAPI.edit,
    "ResizeCluster": compute.ClustersAPI.resize,
    "NameCluster": compute.ClustersAPI.permanent_delete,
    "CreatePolicy": compute.ClusterPoliciesAPI.create,
    "EditPolicy": compute.ClusterPoliciesAPI.edit,
    "NamePolicy": compute.ClusterPoliciesAPI.delete,
    "CreatePool": compute.InstancePoolsAPI.create,
    "EditPool": compute.InstancePoolsAPI.edit,
    "NamePool": compute.InstancePoolsAPI.delete,
    "CreateJob": jobs.JobsAPI.create,
    "ResetJob": jobs.JobsAPI.reset,
    "NameJob": jobs.JobsAPI.delete,
    "PermitJob": jobs.JobsAPI.set_permissions,
    "CreatePipeline": pipelines.PipelinesAPI.create,
    "EditPipeline": pipelines.PipelinesAPI.update,
}

lines: dict[str, str] = {}


def spell(hint: typing.Any) -> str:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Union:
        return spell(arguments[0])
    if origin is list:
        return f"[{spell(arguments[0])}]"
    if origin is dict:
        return f"{{{spell(arguments[1])}}}"
    name: str = hint.__name__
    if name not in lines and issubclass(hint, enum.Enum):
        lines[name] = f"{name} = " + " | ".join(member.value for member in hint)
    elif name not in lines and dataclasses.is_dataclass(hint):
        describe(name, hint)
    return name


def describe(name: str, shape: typing.Any) -> None:
    lines[name] = ""
    hints = typing.get_type_hints(shape)
    fields = [
        f"{key}{'!' if parameter.default is parameter.empty else ''}: {spell(hints[key])}"
        for key, parameter in inspect.signature(shape).parameters.items()
        if key != "self"
    ]
    lines[name] = f"{name} {{ {', '.join(fields)} }}"


if __name__ == "__main__":
    for request, method in REQUESTS.items():
        describe(request, method)
    print("\n".join(sorted(lines.values())))
