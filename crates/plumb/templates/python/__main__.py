"""A settings file with a generated password."""

import pulumi


# `host` is built into plumb. `plumb package add` generates typed classes for any other provider.
class Password(pulumi.CustomResource):
    result: pulumi.Output[str]

    def __init__(self, name: str, length: int) -> None:
        super().__init__("host:index:Password", name, {"length": length, "result": None})


class File(pulumi.CustomResource):
    path: pulumi.Output[str]

    def __init__(self, name: str, path: str, content: pulumi.Input[str]) -> None:
        super().__init__("host:index:File", name, {"path": path, "content": content})


greeting = pulumi.Config().require("greeting")

# Generated once, and kept encrypted in the state.
password = Password("password", 24)

content = password.result.apply(lambda text: f"GREETING={greeting}\nPASSWORD={text}\n")
settings = File("settings", f"{pulumi.get_stack()}.env", content)

pulumi.export("path", settings.path)
pulumi.export("password", password.result)
