// Installs one release and imports another, with Pulumi's published Kubernetes SDK.
import { Release } from "@pulumi/kubernetes/helm/v3";
import * as pulumi from "@pulumi/pulumi";

const web = new Release("web", {
  chart: "./app",
  valueYamlFiles: [new pulumi.asset.FileAsset("values.yaml")],
  values: { size: Number(process.env.SIZE), colour: null, token: pulumi.secret("hush-hush") },
});

new Release(
  "earlier",
  { chart: "app", name: "earlier", values: { size: 3 } },
  { import: `${process.env.NAMESPACE}/earlier` },
);

export const name = web.name;
export const revision = web.status.revision;
export const objects = web.resourceNames;
