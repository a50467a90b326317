// Add `include /path/to/this/folder/nginx/*.conf;` to the `http` block of nginx.conf.
import { createHash } from "node:crypto";
import { resolve } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import * as host from "./host";

interface SiteArgs {
  port: number;
  /** Asks visitors for the user `admin` and a generated password. */
  private?: boolean;
}

const config = new pulumi.Config();
const domain = config.require("domain");
const folder = new host.Directory("nginx", "nginx");

/** A line of a password file. The password is long and random, so a fast hash protects it. */
function passwordLine(password: string): string {
  return `admin:{SHA}${createHash("sha1").update(password).digest("base64")}\n`;
}

/** A virtual host that passes requests, WebSockets too, to a local port. */
class Site extends pulumi.ComponentResource {
  readonly url: string;
  readonly password?: pulumi.Output<string>;

  constructor(name: string, args: SiteArgs) {
    super("example:index:Site", name);
    if (!/^[a-z0-9-]+$/.test(name) || !Number.isInteger(args.port)) {
      throw new pulumi.RunError(`the site "${name}" needs a lower-case name and a numeric port`);
    }
    const options = { parent: this, dependsOn: folder };
    const lines = ["listen 80;", `server_name ${name}.${domain};`];
    if (args.private) {
      const path = `nginx/${name}.htpasswd`;
      this.password = new host.Password(name, 32, options).result;
      const content = this.password.apply(passwordLine);
      new host.File(`${name}-users`, { path, content }, options);
      lines.push(`auth_basic "${name}";`, `auth_basic_user_file ${JSON.stringify(resolve(path))};`);
    }
    lines.push(
      "location / {",
      `  proxy_pass http://127.0.0.1:${args.port};`,
      "  proxy_http_version 1.1;",
      "  proxy_set_header Host $host;",
      "  proxy_set_header Upgrade $http_upgrade;",
      "  proxy_set_header Connection $http_connection;",
      "}",
    );
    const content = `server {\n${lines.map((line) => `  ${line}\n`).join("")}}\n`;
    new host.File(name, { path: `nginx/${name}.conf`, content }, options);
    this.url = `http://${name}.${domain}/`;
    this.registerOutputs({ url: this.url });
  }
}

export const urls: Record<string, string> = {};
export const passwords: Record<string, pulumi.Output<string>> = {};

for (const [name, args] of Object.entries(
  config.requireObject<Record<string, SiteArgs>>("sites"),
)) {
  const site = new Site(name, args);
  urls[name] = site.url;
  if (site.password) {
    passwords[name] = site.password;
  }
}
