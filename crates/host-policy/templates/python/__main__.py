from pulumi_policy import (
    EnforcementLevel,
    PolicyConfigSchema,
    PolicyPack,
    ReportViolation,
    ResourceValidationArgs,
    ResourceValidationPolicy,
    StackValidationArgs,
    StackValidationPolicy,
)


def check_mode(args: ResourceValidationArgs, report: ReportViolation) -> None:
    if args.resource_type == "host:index:File":
        mode = args.props.get("mode", "")
        if mode.endswith(("2", "3", "6", "7")):
            report(f"Its mode is {mode}.", None)


def check_size(args: StackValidationArgs, report: ReportViolation) -> None:
    if len(args.resources) > args.get_config()["limit"]:
        report(f"It has {len(args.resources)} resources.", None)


PolicyPack(
    name="my-policies",
    policies=[
        ResourceValidationPolicy(
            name="no-world-writable-files",
            description="A file must not be writable by everyone.",
            enforcement_level=EnforcementLevel.MANDATORY,
            validate=check_mode,
        ),
        StackValidationPolicy(
            name="small-stacks",
            description="A stack should stay small enough to review.",
            enforcement_level=EnforcementLevel.ADVISORY,
            config_schema=PolicyConfigSchema(
                properties={"limit": {"type": "integer", "default": 500}}
            ),
            validate=check_size,
        ),
    ],
)
