// What mod.rs writes into the page.

/** Runs of text, each after the names of its CSS classes. */
type Line = [classes: string, text: string][];

type Kind =
  | "failed"
  | "delete"
  | "replace"
  | "unknown"
  | "update"
  | "create"
  | "import"
  | "drift"
  | "read"
  | "unchanged";

interface Resource {
  name: string;
  type: string;
  kind: Kind;
  place: string | null;
  lines: Line[];
  /** Positions in the plan's `resources`. */
  needs: number[];
  parent: number | null;
}

interface Plan {
  title: string;
  failed: boolean;
  notice: string | null;
  sections: [title: string, lines: Line[]][];
  resources: Resource[];
}
