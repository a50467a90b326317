"""A component provider on Pulumi's Python library.

Its one component, `Part`, builds the `gocloud` resources of the recipe that it is given, so that
each recipe exercises another side of the resource monitor.
"""

import asyncio
import json
import sys
from collections.abc import Callable
from typing import Any

import pulumi
from pulumi.errors import InputPropertyError
from pulumi.provider import ConstructResult, Provider, main
from pulumi.runtime import proto, settings

VERSION = "0.3.0"
ANY = {"$ref": "pulumi.json#/Any"}
SCHEMA = {
    "name": "pyparts",
    "version": VERSION,
    "resources": {
        "pyparts:index:Part": {
            "isComponent": True,
            "inputProperties": {"recipe": {"type": "string", "plain": True}, "value": ANY},
            "requiredInputs": ["recipe"],
            "properties": {"result": ANY},
        }
    },
}


class Thing(pulumi.CustomResource):
    address: pulumi.Output[str]

    def __init__(self, name: str, parent: pulumi.Resource, value: Any = None, **options: Any):
        inputs = {} if "id" in options else {"name": name, "value": value}
        opts = pulumi.ResourceOptions(parent=parent, **options)
        super().__init__("gocloud:index:Thing", name, inputs | {"address": None}, opts)


def with_options(part: pulumi.Resource, value: Any) -> Any:
    base = Thing("base", part)
    return Thing(
        "fancy",
        part,
        value,
        additional_secret_outputs=["address"],
        aliases=[pulumi.Alias(name="plain")],
        custom_timeouts=pulumi.CustomTimeouts(create="90s"),
        deleted_with=base,
        depends_on=[base],
        hide_diffs=["items"],
        ignore_changes=["tags"],
        protect=True,
        replace_on_changes=["size"],
        replace_with=[base],
        replacement_trigger="first",
        retain_on_delete=True,
    ).address


def late_archive(part: pulumi.Resource, value: Any) -> Any:
    def archive(address: str) -> pulumi.Archive:
        inner = pulumi.AssetArchive({"address.txt": pulumi.StringAsset(address)})
        return pulumi.AssetArchive({"inner": inner})

    return Thing("packed", part, Thing("source", part).address.apply(archive)).address


def method(part: pulumi.Resource, value: Any) -> Any:
    inputs = {"content": "hello", "address": None}
    opts = pulumi.ResourceOptions(parent=part)
    site = pulumi.ComponentResource("gocloud:index:Site", "site", inputs, opts, remote=True)
    args = {"__self__": site, "visitor": value}
    reply = pulumi.runtime.call("gocloud:index:Site/greet", args, res=site)
    return reply.apply(lambda fields: fields["greeting"])


def function(part: pulumi.Resource, value: Any) -> Any:
    opts = pulumi.InvokeOptions(parent=part)
    text = pulumi.Config("demo").require("word")
    return pulumi.runtime.invoke("gocloud:index:echo", {"text": text}, opts).value


def package(part: pulumi.Resource, value: Any) -> Any:
    request = proto.RegisterPackageRequest(
        name="gocloud",
        version="1.2.0",
        parameterization=proto.Parameterization(name="mist", version="7.0.0", value=b"mist"),
    )

    async def register() -> str:
        return str(monitor().RegisterPackage(request).ref)

    opts = pulumi.ResourceOptions(parent=part)
    reference = asyncio.ensure_future(register())
    inputs = {"name": "misty"}
    return pulumi.CustomResource(
        "mist:index:Thing", "misty", inputs, opts, package_ref=reference
    ).id


def features(part: pulumi.Resource, value: Any) -> Any:
    def supported(name: str) -> bool:
        return bool(monitor().SupportsFeature(proto.SupportsFeatureRequest(id=name)).hasSupport)

    return [name for name in ["secrets", "aliasSpecs", "transforms"] if supported(name)]


def hidden_failure(part: pulumi.Resource, value: Any) -> Any:
    """Goes round the library to register a resource with a bad option, and swallows the error."""
    request = proto.RegisterResourceRequest(type="gocloud:index:Thing", name="plain", custom=True)
    request.customTimeouts.create = "soon"
    return str(monitor().RegisterResource.future(request).exception())


def rejection(part: pulumi.Resource, value: Any) -> Any:
    raise InputPropertyError("value", "it does not fit")


def monitor() -> Any:
    return settings.get_monitor()


RECIPES: dict[str, Callable[[pulumi.Resource, Any], Any]] = {
    "plain": lambda part, value: Thing("plain", part, value).address,
    "read": lambda part, value: Thing("found", part, id=value).address,
    "options": with_options,
    "late archive": late_archive,
    "method": method,
    "function": function,
    "package": package,
    "features": features,
    "hidden failure": hidden_failure,
    "rejection": rejection,
}


class Parts(Provider):
    def construct(
        self,
        name: str,
        resource_type: str,
        inputs: pulumi.Inputs,
        options: pulumi.ResourceOptions | None = None,
    ) -> ConstructResult:
        part = pulumi.ComponentResource(resource_type, name, None, options)
        outputs = {"result": RECIPES[str(inputs["recipe"])](part, inputs.get("value"))}
        part.register_outputs(outputs)
        return ConstructResult(part.urn, outputs)


if __name__ == "__main__":
    main(Parts(VERSION, json.dumps(SCHEMA)), sys.argv[1:])
