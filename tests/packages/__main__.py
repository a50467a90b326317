import pulumi
import pulumi_host as host
import pulumi_kit as kit
import pulumi_random as random

provider = kit.Provider("explicit", region="south", retry_limit=3)
suffix = random.Integer("suffix", random.IntegerArgs(min=7, max=7))
part = kit.Part(
    "part",
    part_name="bolt",
    size=kit.Size.LARGE,
    api_key="quince-88",
    main_rule=kit.RuleArgs(port_number=suffix.result.apply(int)),
    rules=[{"port_number": 443, "items": ["a"]}],
    labels={"keep_this": "asIs"},
    opts=pulumi.ResourceOptions(provider=provider),
)
gateway = kit.net.edge.Gateway(
    "gateway",
    part=part,
    route={
        "rule": {"port_number": 1, "allow_all": True},
        "shades": {"day": [kit.Colour.SEA_GREEN]},
    },
)
host.File("note", path="note.txt", content=part.part_name)

found = kit.get_part_output(part_name=part.part_name, main_rule={"port_number": 22})
pulumi.export(
    "port", part.main_rule.apply(lambda rule: rule.port_number if rule else None)
)
pulumi.export("referred", gateway.part.apply(lambda it: it.part_name if it else None))
pulumi.export("unit", part.weigh(unit_name="gram"))
pulumi.export(
    "found", found.apply(lambda it: it.main_rule.port_number if it.main_rule else None)
)
pulumi.export("limit", kit.get_part("nut").limit)
pulumi.export("shouted", kit.shout_output("hey"))
pulumi.export("read", kit.Part.get("read", "id-1", part_name="old").part_name)
pulumi.export("settings", [kit.config.region, kit.config.retry_limit])
