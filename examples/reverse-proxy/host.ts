// The types of plumb's built-in provider that this program uses.
import * as pulumi from "@pulumi/pulumi";

type Options = pulumi.CustomResourceOptions;

export class Directory extends pulumi.CustomResource {
  declare readonly path: pulumi.Output<string>;

  constructor(name: string, path: string, options?: Options) {
    super("host:index:Directory", name, { path }, options);
  }
}

export interface FileArgs {
  path: pulumi.Input<string>;
  content: pulumi.Input<string>;
}

export class File extends pulumi.CustomResource {
  constructor(name: string, args: FileArgs, options?: Options) {
    super("host:index:File", name, args, options);
  }
}

export class Password extends pulumi.CustomResource {
  declare readonly result: pulumi.Output<string>;

  constructor(name: string, length: number, options?: Options) {
    super("host:index:Password", name, { length, result: undefined }, options);
  }
}
