"""Programs for the tests of the resource monitor. SCENARIO names the function to run."""

import asyncio
import base64
import json
import os
import sys
import time
from pathlib import Path
from typing import Any

import pulumi
from pulumi.runtime import proto, settings


class Thing(pulumi.CustomResource):
    address: pulumi.Output[str]

    def __init__(self, name: str, value: Any = None, **options: Any):
        inputs = {"name": name, "value": value, "address": None}
        super().__init__(
            "gocloud:index:Thing", name, inputs, pulumi.ResourceOptions(**options)
        )


def note(line: str) -> None:
    with Path("notes.txt").open("a") as notes:
        print(line, file=notes)


def monitor() -> Any:
    return settings.get_monitor()


def only_a() -> None:
    Thing("a")


def raises() -> None:
    Thing("a")
    raise ValueError("no list of buckets")


def logged_error() -> None:
    Thing("a")
    pulumi.log.error("no list of buckets")


def early_exit() -> None:
    os._exit(0)


def inside_apply() -> None:
    Thing("a", "changed").address.apply(lambda _: Thing("b"))


def inside_new_apply() -> None:
    Thing("a")
    Thing("new").address.apply(lambda _: Thing("b"))


def reset() -> None:
    """Cancels a registration whose step lasts as long as this process."""
    request = proto.RegisterResourceRequest(
        type="host:index:Command", name="slow", custom=True
    )
    request.object["create"] = (
        f"touch started; while kill -0 {os.getpid()}; do sleep 0.05; done"
    )
    call = monitor().RegisterResource.future(request)
    while not Path("started").exists() and not call.done():
        time.sleep(0.01)
    call.cancel()
    Thing("a")


def swallowed_refusal() -> None:
    request = proto.RegisterResourceRequest(
        type="gocloud:index:Thing", name="b", parent="nobody"
    )
    monitor().RegisterResource.future(request).exception()
    Thing("a")


def failing_transform() -> None:
    def transform(args: pulumi.ResourceTransformArgs) -> None:
        raise ValueError("no owner tag")

    Thing("a")
    Thing("b", transforms=[transform])


def misplaced() -> None:
    Thing("a")
    Thing("b")


def large_and_secret() -> None:
    Thing("a", pulumi.Output.secret("hush-hush"))
    pulumi.export("size", Thing("large", "x" * (10 << 20)).address)


def hooks() -> None:
    def noting(moment: str) -> list[pulumi.ResourceHook]:
        def run(args: pulumi.ResourceHookArgs) -> None:
            old, new = (
                (args.old_inputs or {}).get("value"),
                (args.new_inputs or {}).get("value"),
            )
            address = (args.new_outputs or {}).get("address")
            note(f"{moment} {args.name} id={args.id} {old}->{new} address={address}")
            if moment == os.environ.get("VETO"):
                raise ValueError("not today")

        return [pulumi.ResourceHook(moment, run)]

    def mend_and_retry(args: pulumi.ErrorHookArgs) -> bool:
        note(f"{args.failed_operation} failed: {args.errors}")
        Path(os.environ["TEST_CLOUD"], "behaviour.json").write_text("{}")
        return True

    moments = [
        f"{when}_{op}"
        for op in ["create", "update", "delete"]
        for when in ["before", "after"]
    ]
    bindings: dict[str, Any] = {moment: noting(moment) for moment in moments}
    retry = pulumi.ErrorHook("retry", mend_and_retry)
    if value := os.environ.get("VALUE"):
        Thing(
            "a", value, hooks=pulumi.ResourceHookBinding(**bindings, on_error=[retry])
        )


def terraform() -> None:
    """Registers a Terraform provider as a generated library does."""
    source = {
        "url": "registry.terraform.io/hashicorp/random",
        "version": os.environ["RANDOM_AT"],
    }
    value = json.dumps({"remote": source}).encode()
    package = proto.Parameterization(
        name="random", version=source["version"], value=value
    )
    request = proto.RegisterPackageRequest(
        name="terraform-provider", version="1.0.0", parameterization=package
    )

    async def register() -> str:
        return str(monitor().RegisterPackage(request).ref)

    inputs = {"prefix": pulumi.Output.secret("hush-hush"), "length": 1}
    reference = asyncio.ensure_future(register())
    pet = pulumi.CustomResource(
        "random:index/pet:Pet", "pet", inputs, package_ref=reference
    )
    Thing("a", pet.id.apply(lambda name: f"pets/{name}"))
    pulumi.export("pet", pet.id)
    pet.id.apply(print)


def leaks() -> None:
    pem = pulumi.Config().require("pem")
    print(json.dumps({"pem": pem}))
    print(repr(pem), ascii(pem), pem.encode(), file=sys.stderr)
    for character in f"slowly {pem}\n":
        os.write(sys.stdout.fileno(), character.encode())
        time.sleep(0.002)
    pulumi.log.info(f"logged {pem!r}")
    made = pulumi.Output.secret(base64.b64encode(b"made up here").decode())
    Thing("a", made).address.apply(lambda _: print("later", "bWFkZSB1cCBoZXJl"))
    sys.stdout.write(f"unfinished {pem}")


def encodes() -> None:
    token = pulumi.Config().require("token").encode()
    print("alone", base64.urlsafe_b64encode(token).decode())
    pulumi.log.warn(f"Basic {base64.b64encode(b'bob:' + token).decode()}")
    print("wrapped", base64.encodebytes(token).decode(), file=sys.stderr)
    print(base64.encodebytes(b"#" + token))
    raise ValueError(f"thrown {base64.b64encode(token).decode()}")


def unmarked() -> None:
    user, token = pulumi.Config().require("user"), pulumi.Config().require("token")
    Thing("a", f"db://{user}:{token}@host")
    Thing("b", user, provider=pulumi.ProviderResource("gocloud", "own", {"key": token}))
    Thing("c", {"data": base64.b64encode(token.encode()).decode()})
    Thing("d", pulumi.StringAsset(f"password={token}"))
    pulumi.export("token", token)


def existence() -> None:
    def ask(label: str, id: Any, **options: Any) -> None:
        answer = pulumi.runtime.exists_resource(
            None, "gocloud:index:Thing", id, {}, pulumi.ResourceOptions(**options)
        )
        answer.apply(lambda exists: print(label, exists))

    ask("found", "found")
    ask("absent", "absent")
    ask("new", Thing("new").id)
    ask("elsewhere", "found", provider=pulumi.ProviderResource("gocloud", "own"))


def signed_in() -> None:
    provider = pulumi.ProviderResource("gocloud", "own", {"token": os.environ["TOKEN"]})
    for name in os.environ["THINGS"].split():
        Thing(name, "declared", provider=provider)


def extension() -> None:
    """Does what a library generated for an extension does."""
    value = base64.b64encode(b"extra").decode()
    package = asyncio.ensure_future(
        pulumi.runtime.register_package(
            "gocloud", "", "", "extra", "2.0.0", value, True
        )
    )
    echo = pulumi.runtime.invoke("extra:index:echo", {"text": "a"}, package_ref=package)
    inputs = {"name": echo.value["echo"]}
    thing = pulumi.CustomResource("extra:index:Thing", "a", inputs, package_ref=package)
    if name := os.environ.get("THEN"):
        Thing(name, thing.id)


def migration() -> None:
    Thing("a", state_migrations=[lambda _: None])


globals()[os.environ["SCENARIO"].replace(" ", "_")]()
