// A profile's samples, filtered, as a tree from either end. Branches are worked out only when they are drawn.

/**
 * @typedef {"cpu" | "wall" | "ticks" | "allocation" | "lock"} ProfileKind
 * @typedef {[node: number, jvm: number, thread: number, state: number, split: number, idle: number, weight: number]} Entry
 *
 * @typedef {object} Profile
 * @property {ProfileKind} kind
 * @property {number} count
 * @property {number} grain Above 0 if lighter stacks were thinned out.
 * @property {string[]} frames
 * @property {number[]} parents Of each node, in depth-first order. Node 0 is the root.
 * @property {number[]} nodeFrames
 * @property {string[]} threads
 * @property {string[]} states
 * @property {string[]} splits
 * @property {Entry[]} entries
 *
 * @typedef {object} Branch
 * @property {string} name
 * @property {number} total
 * @property {() => Branch[]} children Heaviest first.
 */

export class CallTree {
  /**
   * @param {Profile} profile
   * @param {(entry: Entry) => boolean} keeps
   */
  constructor(profile, keeps) {
    const { parents } = profile;
    this.profile = profile;
    this.own = new Float64Array(parents.length);
    for (const entry of profile.entries) if (keeps(entry)) this.own[entry[0]] += entry[6];
    this.totals = this.own.slice();
    /** Each node's descendants lie between it and its end. */
    this.ends = Uint32Array.from(parents, (_, node) => node + 1);
    for (let node = parents.length - 1; node > 0; node--) {
      this.totals[parents[node]] += this.totals[node];
      this.ends[parents[node]] = Math.max(this.ends[parents[node]], this.ends[node]);
    }
    this.total = this.totals[0];
  }

  /**
   * From threads' entry points inward.
   * @returns {Branch}
   */
  callees(node = 0) {
    return branch(
      node ? this.profile.frames[this.profile.nodeFrames[node]] : "all",
      this.totals[node],
      () => {
        const children = [];
        for (let child = node + 1; child < this.ends[node]; child = this.ends[child]) {
          if (this.totals[child] > 0) children.push(this.callees(child));
        }
        return children;
      },
    );
  }

  /** From the innermost frames outward. */
  callers() {
    const { frames, nodeFrames, parents } = this.profile;
    /** @type {(name: string, next: [node: number, weight: number][]) => Branch} */
    const outward = (name, next) =>
      branch(
        name,
        next.reduce((sum, [, weight]) => sum + weight, 0),
        () => {
          /** @type {Map<number, [number, number][]>} */
          const groups = new Map();
          for (const [node, weight] of next) {
            if (node === 0) continue;
            const group = groups.get(nodeFrames[node]) ?? [];
            if (group.push([parents[node], weight]) === 1) groups.set(nodeFrames[node], group);
          }
          return Array.from(groups, ([frame, group]) => outward(frames[frame], group));
        },
      );
    return outward(
      "all",
      [...this.own.entries()].filter(([, weight]) => weight > 0),
    );
  }

  /**
   * The weight of the stacks that have a matching frame.
   * @param {(name: string) => boolean} matches
   */
  weightOf(matches) {
    const matching = this.profile.frames.map(matches);
    let weight = 0;
    for (let node = 1; node < this.own.length;) {
      const isMatch = matching[this.profile.nodeFrames[node]];
      if (isMatch) weight += this.totals[node];
      node = isMatch ? this.ends[node] : node + 1;
    }
    return weight;
  }

  /** Each frame's own weight, and its weight with callees. Recursion counts once. */
  byFrame() {
    const rows = this.profile.frames.map((name) => ({ name, own: 0, total: 0, countedTo: 0 }));
    for (let node = 1; node < this.own.length; node++) {
      const row = rows[this.profile.nodeFrames[node]];
      row.own += this.own[node];
      if (node >= row.countedTo) {
        row.total += this.totals[node];
        row.countedTo = this.ends[node];
      }
    }
    return rows.filter((row) => row.total > 0).sort((a, b) => b.own - a.own || b.total - a.total);
  }
}

/**
 * @param {string} name
 * @param {number} total
 * @param {() => Branch[]} expand
 * @returns {Branch}
 */
function branch(name, total, expand) {
  /** @type {Branch[] | undefined} */
  let children;
  return { name, total, children: () => (children ??= expand().sort((a, b) => b.total - a.total)) };
}
