"""What this SDK's classes and functions have in common."""

from __future__ import annotations

import importlib
import json
import os
import pathlib
import sys
import typing
from collections.abc import Awaitable, Callable, Generator, Mapping, Sequence
from typing import Any, Self, TypeVar

import pulumi
import semver
from pulumi import _types

T = TypeVar("T")

ROOT = __name__.rpartition(".")[0]
PLUGIN = json.loads(pathlib.Path(__file__).with_name("pulumi-plugin.json").read_text("utf-8"))
PACKAGE = PLUGIN.get("parameterization", PLUGIN)


def lazy(module: str, files: Mapping[str, str]) -> Callable[[str], Any]:
    """A module's `__getattr__`, which imports a name's file on first use. "" is a submodule."""

    def find(name: str) -> Any:
        if name not in files:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        home = importlib.import_module("." + (files[name] or name), sys.modules[module].__package__)
        value = getattr(home, name) if files[name] else home
        setattr(sys.modules[module], name, value)
        return value

    return find


def package_reference() -> Awaitable[str] | None:
    if PACKAGE is PLUGIN:
        return None
    return pulumi.runtime.register_package(
        base_provider_name=PLUGIN["name"],
        base_provider_version=PLUGIN["version"],
        base_provider_download_url=PLUGIN.get("server", ""),
        package_name=PACKAGE["name"],
        package_version=PACKAGE["version"],
        base64_parameter=PACKAGE["value"],
    )


def _parse(text: str, form: str, source: str) -> Any:
    if form == "string":
        return text
    if form == "boolean" and text.lower() in ("1", "t", "true", "0", "f", "false"):
        return text.lower() in ("1", "t", "true")
    try:
        return json.loads(text)
    except ValueError:
        raise ValueError(f"{source} does not hold a value of the right type") from None


def default(given: Any, environment: Sequence[str], form: str, otherwise: Any) -> Any:
    if given is not None:
        return given
    variable = next((name for name in environment if os.environ.get(name)), None)
    return _parse(os.environ[variable], form, variable) if variable else otherwise


def setting(key: str, environment: Sequence[str], form: str, otherwise: Any) -> Any:
    text = pulumi.Config(PACKAGE["name"]).get(key)
    if text is None:
        return default(None, environment, form, otherwise)
    return _parse(text, form, f"{PACKAGE['name']}:{key}")


def deprecated(given: Any, name: str, message: str) -> Any:
    if given is not None:
        pulumi.log.warn(f"{name} is deprecated: {message}")
    return given


def secret(given: Any) -> Any:
    return None if given is None else pulumi.Output.secret(given)


def fill(self: Any, /, **values: Any) -> None:
    """The `__init__` of output types."""
    for name, value in values.items():
        if value is not None:
            pulumi.set(self, name, value)


class Result:
    """What a function returns. It may be awaited, and is then itself."""

    def __await__(self) -> Generator[None, None, Self]:
        yield from ()
        return self


def _to_wire(value: Any, hint: Any) -> Any:
    """Gives the keys of nested dicts the provider's spelling. Pulumi does so only for resources."""
    if isinstance(value, pulumi.Output):
        return value.apply(lambda known: _to_wire(known, hint))
    hint = _types.unwrap_type(hint)
    if _types.is_input_type(type(value)):
        hint, value = type(value), _types.input_type_to_dict(value)
    element = (typing.get_args(hint) or [None])[-1]
    if isinstance(value, Mapping) and isinstance(hint, type) and _types.is_input_type(hint):
        names, hints = _types.input_type_py_to_pulumi_names(hint), _types.input_type_types(hint)
        items = ((str(names.get(key, key)), value[key]) for key in value)
        return {key: _to_wire(item, hints.get(key)) for key, item in items if item is not None}
    if isinstance(value, Mapping):
        return {key: _to_wire(value[key], element) for key in value}
    if isinstance(value, (list, tuple)):
        return [_to_wire(item, element) for item in value]
    return value


def as_text(inputs: Any) -> Any:
    """Providers take each setting as text."""

    def text(known: Any) -> Any:
        return known if known is None or isinstance(known, str) else json.dumps(known)

    names = _types.input_type_py_to_pulumi_names(type(inputs))
    wire = _to_wire(inputs, None)
    for name in names.keys() & vars(inputs).keys():
        value = wire.get(names[name])
        if value is not None and not isinstance(value, str):
            vars(inputs)[name] = pulumi.Output.from_input(value).apply(text)
    return inputs


def _is_options(value: Any) -> bool:
    return isinstance(value, pulumi.ResourceOptions)


def arguments(
    kind: type, positional: Sequence[Any], named: dict[str, Any]
) -> tuple[Any, pulumi.ResourceOptions]:
    """The inputs and options of a resource, from either form of its constructor."""
    options = named.pop("opts", None) or next(filter(_is_options, positional), None)
    options = options or pulumi.ResourceOptions()
    rest = [value for value in positional if value is not None and not _is_options(value)]
    if isinstance(named.get("args"), kind) or named.get("args", kind) is None:
        rest.extend(filter(None, [named.pop("args")]))
    if "_state" in named:
        return named["_state"], options
    if options.urn and not (rest or named):
        return object.__new__(kind), options
    if not rest:
        return kind(**named), options
    if len(rest) > 1 or named or not isinstance(rest[0], kind):
        raise TypeError(f"give either one {kind.__name__} or keyword arguments")
    inputs: Any = object.__new__(kind)
    vars(inputs).update(vars(rest[0]))
    return inputs, options


def read(kind: Callable[..., T], name: str, opts: pulumi.ResourceOptions, state: Any) -> T:
    return kind(name, opts, _state=state)


def expect(inputs: Any, outputs: Sequence[str], secrets: Sequence[str]) -> Any:
    """Names the outputs that the engine is to resolve, and marks the secret inputs."""
    values = vars(inputs)
    values.update({name: secret(values.get(name)) for name in secrets})
    values.update({name: None for name in outputs if name not in values})
    return inputs


def options(given: pulumi.ResourceOptions | None, **added: Any) -> pulumi.ResourceOptions:
    ours = pulumi.ResourceOptions(
        version=PACKAGE.get("version"), plugin_download_url=PLUGIN.get("server")
    )
    merged = pulumi.ResourceOptions.merge(ours, given)
    return pulumi.ResourceOptions.merge(merged, pulumi.ResourceOptions(**added))


def _invoke_options(given: Any) -> Any:
    ours = pulumi.InvokeOutputOptions(
        version=PACKAGE.get("version"), plugin_download_url=PLUGIN.get("server")
    )
    return pulumi.InvokeOutputOptions.merge(ours, given)


def invoke(token: str, inputs: Any, opts: Any, result: type | None) -> Any:
    """With no `result` class, the provider's reply holds a single value."""
    call = (token, _to_wire(inputs, None), _invoke_options(opts))
    if result is None:
        return pulumi.runtime.invoke_single(*call, package_ref=package_reference())
    return pulumi.runtime.invoke(*call, typ=result, package_ref=package_reference()).value


def invoke_output(token: str, inputs: Any, opts: Any, result: type | None) -> Any:
    call = pulumi.runtime.invoke_output if result else pulumi.runtime.invoke_output_single
    values = _to_wire(inputs, None)
    return call(token, values, _invoke_options(opts), typ=result, package_ref=package_reference())


def method(token: str, inputs: Any, receiver: pulumi.Resource, result: type | None) -> Any:
    call = pulumi.runtime.call if result else pulumi.runtime.call_single
    values = {**_to_wire(inputs, None), "__self__": receiver}
    return call(token, values, res=receiver, typ=result, package_ref=package_reference())


class _Classes(pulumi.runtime.ResourceModule, pulumi.runtime.ResourcePackage):
    """Lets the engine's references to resources become instances of their classes."""

    def __init__(self, classes: Mapping[str, str]) -> None:
        self._classes = classes

    def version(self) -> semver.VersionInfo | None:
        return semver.VersionInfo.parse(PACKAGE["version"]) if "version" in PACKAGE else None

    def construct(self, name: str, typ: str, urn: str) -> Any:
        if typ not in self._classes:
            raise LookupError(f"unknown resource type {typ}")
        found: Any = sys.modules[ROOT]
        for part in self._classes[typ].split("."):
            found = getattr(found, part)
        return found(name, pulumi.ResourceOptions(urn=urn))

    def construct_provider(self, name: str, typ: str, urn: str) -> Any:
        return self.construct(name, typ, urn)


def register(classes: Mapping[str, str]) -> None:
    registry = _Classes(classes)
    pulumi.runtime.register_resource_package(PACKAGE["name"], registry)
    for module in {token.split(":")[1] for token in classes}:
        pulumi.runtime.register_resource_module(PACKAGE["name"], module, registry)
