import * as host from "@pulumi/host";
import * as kit from "@pulumi/kit";
import * as random from "@pulumi/random";

const provider = new kit.Provider("explicit", { region: "south", retryLimit: 3 });
const suffix = new random.Integer("suffix", { min: 7, max: 7 });
const part = new kit.Part(
  "part",
  {
    partName: "bolt",
    size: kit.Size.Large,
    apiKey: "quince-88",
    mainRule: { portNumber: suffix.result },
    rules: [{ portNumber: 443, items: ["a"] }],
    labels: { keep_this: "asIs" },
  },
  { provider },
);
const gateway = new kit.net.edge.Gateway("gateway", {
  part,
  route: { rule: { portNumber: 1, allowAll: true }, shades: { day: [kit.Colour.Sea_green] } },
});
new host.File("note", { path: "note.txt", content: part.partName });

export const port = part.mainRule.apply((rule) => rule?.portNumber);
export const referred = gateway.part.apply((it) => it?.partName);
export const unit = part.weigh({ unitName: "gram" });
export const found = kit
  .getPartOutput({
    partName: part.partName,
    mainRule: { portNumber: 22 },
  })
  .apply((it) => it.mainRule?.portNumber);
export const limit = kit.getPart({ partName: "nut" }).then((it) => it.limit);
export const shouted = kit.shoutOutput("hey");
export const read = kit.Part.get("read", "id-1", { partName: "old" }).partName;
export const settings = [kit.config.region, kit.config.retryLimit];
