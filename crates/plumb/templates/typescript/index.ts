import * as pulumi from "@pulumi/pulumi";

// `host` is built into plumb. `plumb package add` generates typed classes for any other provider.
class Password extends pulumi.CustomResource {
  declare readonly result: pulumi.Output<string>;

  constructor(name: string, length: number) {
    super("host:index:Password", name, { length, result: undefined });
  }
}

class File extends pulumi.CustomResource {
  declare readonly path: pulumi.Output<string>;

  constructor(name: string, path: string, content: pulumi.Input<string>) {
    super("host:index:File", name, { path, content });
  }
}

const greeting = new pulumi.Config().require("greeting");

// Generated once, and kept encrypted in the state.
export const password = new Password("password", 24).result;

const content = pulumi.interpolate`GREETING=${greeting}\nPASSWORD=${password}\n`;
export const path = new File("settings", `${pulumi.getStack()}.env`, content).path;
