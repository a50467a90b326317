import { PolicyPack } from "@pulumi/policy";

new PolicyPack("my-policies", {
  policies: [
    {
      name: "no-world-writable-files",
      description: "A file must not be writable by everyone.",
      enforcementLevel: "mandatory",
      validateResource: (args, reportViolation) => {
        if (args.type === "host:index:File" && /[2367]$/.test(args.props.mode ?? "")) {
          reportViolation(`Its mode is ${args.props.mode}.`);
        }
      },
    },
    {
      name: "small-stacks",
      description: "A stack should stay small enough to review.",
      enforcementLevel: "advisory",
      configSchema: { properties: { limit: { type: "integer", default: 500 } } },
      validateStack: (args, reportViolation) => {
        if (args.resources.length > args.getConfig<{ limit: number }>().limit) {
          reportViolation(`It has ${args.resources.length} resources.`);
        }
      },
    },
  ],
});
