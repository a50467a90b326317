// Lays out a part of the dependency graph. Resources are known by their positions in the plan.

/**
 * One resource, or several that are alike.
 * @typedef {object} Box
 * @property {number[]} members
 * @property {Map<Box, boolean>} needs Each with whether it is only a parent.
 * @property {number} column
 * @property {number} row
 */

// biome-ignore lint/correctness/noUnusedVariables: page.js uses it
class Graph {
  /** With more resources than this, those that are alike share a box. */
  static MAX_APART = 40;
  static MIN_GROUP = 3;
  /** More boxes than this are no picture any more, and slow to draw. */
  static MAX_BOXES = 300;

  /** @param {Resource[]} resources */
  constructor(resources) {
    this.resources = resources;
    this.above = resources.map(({ needs, parent }) =>
      parent === null || needs.includes(parent) ? needs : [...needs, parent],
    );
    /** @type {number[][]} */
    this.below = resources.map(() => []);
    this.above.forEach((needs, id) => {
      for (const need of needs) this.below[need].push(id);
    });
  }

  /**
   * The resource, all that it needs and all that needs it.
   * @param {number} id
   * @returns {Set<number>}
   */
  lineage(id) {
    const reach = (/** @type {number[][]} */ links) => {
      const found = new Set([id]);
      for (const at of found) for (const next of links[at]) found.add(next);
      return found;
    };
    return new Set([...reach(this.above), ...reach(this.below)]);
  }

  /**
   * These resources, and those that they are linked to.
   * @param {number[]} ids
   * @returns {Set<number>}
   */
  surroundings(ids) {
    return new Set([...ids, ...ids.flatMap((id) => [...this.above[id], ...this.below[id]])]);
  }

  /**
   * @param {Set<number>} scope What to draw.
   * @param {(id: number) => string} role Resources share a box only if this is the same.
   * @param {number[]} foremost If not all fits, what is drawn starts from these.
   * @returns {Box[]}
   */
  layOut(scope, role, foremost) {
    const order = this.inOrder(scope);
    const groups = scope.size > Graph.MAX_APART ? this.alike(order, role) : order.map((id) => [id]);
    /** @type {Map<number, Box>} */
    const boxOf = new Map();
    const all = groups.map((members) => {
      const box = { members, needs: new Map(), column: 0, row: 0 };
      for (const id of members) boxOf.set(id, box);
      return box;
    });
    const kept = this.nearest(foremost, boxOf);
    const boxes = all.filter((box) => kept.has(box));
    for (const box of boxes) {
      for (const id of box.members) {
        for (const need of this.above[id]) {
          const other = boxOf.get(need);
          if (!other || other === box || !kept.has(other)) continue;
          const isParent = need === this.resources[id].parent && box.needs.get(other) !== false;
          box.needs.set(other, isParent);
          box.column = Math.max(box.column, other.column + 1);
        }
      }
    }
    Graph.stack(boxes);
    return boxes;
  }

  /**
   * Each after all that it needs. Old and new links together may form a ring, which comes last.
   * @param {Set<number>} scope
   * @returns {number[]}
   */
  inOrder(scope) {
    const ids = [...scope].sort((a, b) => a - b);
    const unmet = this.above.map((needs) => needs.filter((need) => scope.has(need)).length);
    const order = new Set(ids.filter((id) => unmet[id] === 0));
    for (const id of order) {
      for (const next of this.below[id])
        if (scope.has(next) && --unmet[next] === 0) order.add(next);
    }
    return [...new Set([...order, ...ids])];
  }

  /**
   * Resources are alike if they have one type, one kind of step, and needs that are alike.
   * @param {number[]} order
   * @param {(id: number) => string} role
   * @returns {number[][]}
   */
  alike(order, role) {
    /** @type {Map<string, number[]>} */
    const groups = new Map();
    /** @type {Map<number, number>} */
    const firstOf = new Map();
    for (const id of order) {
      const { type, kind } = this.resources[id];
      const needs = new Set(this.above[id].flatMap((need) => firstOf.get(need) ?? []));
      const key = JSON.stringify([type, kind, role(id), [...needs].sort()]);
      const group = groups.get(key) ?? [];
      groups.set(key, group);
      group.push(id);
      firstOf.set(id, group[0]);
    }
    return [...groups.values()].flatMap((group) =>
      group.length < Graph.MIN_GROUP ? group.map((id) => [id]) : [group],
    );
  }

  /**
   * As many boxes as may be drawn, from `foremost` outwards.
   * @param {number[]} foremost
   * @param {Map<number, Box>} boxOf
   * @returns {Set<Box>}
   */
  nearest(foremost, boxOf) {
    /** @type {Set<Box>} */
    const kept = new Set();
    const reached = new Set(foremost.flatMap((id) => [id, ...this.above[id]]));
    for (const id of reached) {
      const box = boxOf.get(id);
      if (!box || (kept.size === Graph.MAX_BOXES && !kept.has(box))) continue;
      kept.add(box);
      for (const next of [...this.above[id], ...this.below[id]]) reached.add(next);
    }
    return kept;
  }

  /**
   * Puts each box in a row near those that it needs, so that few lines cross.
   * @param {Box[]} boxes
   */
  static stack(boxes) {
    /** @type {Box[][]} */
    const columns = [];
    for (const box of boxes) {
      columns[box.column] ??= [];
      columns[box.column].push(box);
    }
    const needed = new Set(boxes.flatMap((box) => [...box.needs.keys()]));
    for (const column of columns.filter(Boolean)) {
      for (const box of column) {
        const rows = [...box.needs.keys()].map((need) => need.row);
        const mean = rows.reduce((sum, row) => sum + row, 0) / rows.length;
        box.row = rows.length > 0 ? mean : Number(!needed.has(box)) / 2;
      }
      let free = 0;
      for (const box of column.sort((a, b) => a.row - b.row)) {
        box.row = Math.max(free, Math.floor(box.row));
        free = box.row + 1;
      }
    }
  }
}
