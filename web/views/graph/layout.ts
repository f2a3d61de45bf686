// Places a graph in layers, left to right. It only walks and sorts, so that it can take thousands of assets.

export const NODE = { width: 188, height: 46 };
const COLUMN_PX = NODE.width + 56;
const NODE_ROOM = NODE.height + 16;
const EDGE_ROOM = 14;
const PART_GAP = 32;
const SWEEPS = 6;

/** Past this many crossings of a layer, long edges go straight, beneath the nodes. */
const MOST_WAYPOINTS = 4000;

interface Vertex {
  name: string;
  reads: string[];
}

export interface Point {
  x: number;
  y: number;
}

export interface Edge {
  from: string;
  to: string;
  path: string;
}

export interface Layout {
  /** The left end of each node's middle line. */
  places: Map<string, Point>;
  edges: Edge[];
  width: number;
  height: number;
}

/** A node, or the point at which an edge crosses a layer. */
interface Slot extends Point {
  layer: number;
  room: number;
  before: Slot[];
  after: Slot[];
}

const newSlot = (layer: number, room: number): Slot => ({ x: 0, y: 0, layer, room, before: [], after: [] });

function join(from: Slot, to: Slot) {
  from.after.push(to);
  to.before.push(from);
}

/** Lists the slots that are connected, each list in the order in which a walk meets them. */
function connectedParts(slots: Slot[]) {
  const seen = new Set<Slot>();
  const parts: Slot[][] = [];
  for (const start of slots) {
    const part: Slot[] = [];
    const stack = [start];
    for (let slot = stack.pop(); slot; slot = stack.pop()) {
      if (seen.has(slot)) continue;
      seen.add(slot);
      part.push(slot);
      for (const other of [...slot.before, ...slot.after].reverse()) stack.push(other);
    }
    if (part.length) parts.push(part);
  }
  return parts;
}

/** Each node goes after its inputs, in the first layer of its part that has room, and a source just before its readers. */
function assignLayers(nodes: Slot[]) {
  const filled = new Map<Slot, number[]>();
  for (const part of connectedParts(nodes)) {
    const counts: number[] = [];
    for (const node of part) filled.set(node, counts);
  }
  const most = Math.max(24, 2 * Math.sqrt(nodes.length));
  for (const node of nodes) {
    const counts = filled.get(node) ?? [];
    node.layer = node.before.reduce((layer, input) => Math.max(layer, input.layer + 1), 0);
    while ((counts[node.layer] ?? 0) >= most) node.layer++;
    counts[node.layer] = (counts[node.layer] ?? 0) + 1;
  }
  for (const node of nodes)
    if (!node.before.length && node.after.length) {
      const counts = filled.get(node) ?? [];
      const layer = Math.min(...node.after.map((reader) => reader.layer)) - 1;
      if ((counts[layer] ?? 0) >= most) continue;
      counts[layer] = (counts[layer] ?? 0) + 1;
      node.layer = layer;
    }
}

/** Moves a layer's slots as near to their `y` as their order and room allow, by merging runs that would overlap. */
function separate(layer: Slot[]) {
  const runs: { slots: Slot[]; sum: number }[] = [];
  const offsets = new Map<Slot, number>();
  let taken = 0;
  for (const slot of layer) {
    offsets.set(slot, taken + slot.room / 2);
    let run = { slots: [slot], sum: slot.y - taken - slot.room / 2 };
    taken += slot.room;
    for (
      let last = runs.at(-1);
      last && last.sum / last.slots.length > run.sum / run.slots.length;
      last = runs.at(-1)
    ) {
      last.slots.push(...run.slots);
      last.sum += run.sum;
      run = last;
      runs.pop();
    }
    runs.push(run);
  }
  for (const { slots, sum } of runs) for (const slot of slots) slot.y = sum / slots.length + (offsets.get(slot) ?? 0);
}

/** Draws each slot towards its neighbours, from the left and the right in turn. Returns the part's size. */
function arrange(part: Slot[]) {
  const layers = [...Map.groupBy(part, (slot) => slot.layer)].sort(([a], [b]) => a - b).map(([, slots]) => slots);
  for (const layer of layers) separate(layer);
  for (let sweep = 0; sweep <= SWEEPS; sweep++)
    for (const layer of sweep % 2 ? layers.toReversed() : layers) {
      for (const slot of layer) {
        const pulls = sweep === SWEEPS ? [...slot.before, ...slot.after] : sweep % 2 ? slot.after : slot.before;
        if (pulls.length) slot.y = pulls.reduce((sum, other) => sum + other.y, 0) / pulls.length;
      }
      separate(layer.sort((a, b) => a.y - b.y));
    }
  const top = part.reduce((least, slot) => Math.min(least, slot.y - slot.room / 2), Number.POSITIVE_INFINITY);
  const firstLayer = layers[0]?.[0]?.layer ?? 0;
  const size = { width: 0, height: 0 };
  for (const slot of part) {
    slot.x = (slot.layer - firstLayer) * COLUMN_PX;
    slot.y = Math.round(slot.y - top);
    size.width = Math.max(size.width, slot.x + COLUMN_PX);
    size.height = Math.max(size.height, slot.y + slot.room / 2);
  }
  return size;
}

/** Sets the parts in rows, the tallest first, to about the shape of a screen. */
function pack(parts: Slot[][]) {
  const boxes = parts.map((part) => ({ part, ...arrange(part) })).sort((a, b) => b.height - a.height);
  const area = boxes.reduce((sum, box) => sum + box.width * (box.height + PART_GAP), 0);
  const limit = boxes.reduce((widest, box) => Math.max(widest, box.width), Math.sqrt(area * 1.8));
  const size = { width: 0, height: 0 };
  let [x, y] = [0, 0];
  for (const box of boxes) {
    if (x + box.width > limit) [x, y] = [0, size.height + (box.part.length > 1 || y === 0 ? PART_GAP : 0)];
    for (const slot of box.part) {
      slot.x += x;
      slot.y += y;
    }
    x += box.width;
    size.width = Math.max(size.width, x - COLUMN_PX + NODE.width);
    size.height = Math.max(size.height, y + box.height);
  }
  return size;
}

function pathThrough(slots: Slot[]) {
  let path = "";
  slots.forEach((slot, index) => {
    const from = slots[index - 1];
    const middle = from && (from.x + NODE.width + slot.x) / 2;
    if (!from) path = `M${slot.x + NODE.width} ${slot.y}`;
    else
      path += `C${middle} ${from.y} ${middle} ${slot.y} ${slot.x} ${slot.y}${index < slots.length - 1 ? `h${NODE.width}` : ""}`;
  });
  return path;
}

/** Each vertex comes after those that it reads. An edge that goes the other way, as in a cycle, is left out. */
export function layOut(vertices: Vertex[]): Layout {
  const places = new Map<string, Slot>();
  const routes: { from: string; to: string; first: Slot; last: Slot; between: Slot[] }[] = [];
  for (const { name, reads } of vertices) {
    const last = newSlot(0, NODE_ROOM);
    for (const from of reads) {
      const first = places.get(from);
      if (!first) continue;
      join(first, last);
      routes.push({ from, to: name, first, last, between: [] });
    }
    places.set(name, last);
  }
  const nodes = [...places.values()];
  assignLayers(nodes);

  if (routes.reduce((sum, { first, last }) => sum + last.layer - first.layer - 1, 0) <= MOST_WAYPOINTS) {
    for (const node of nodes) [node.before, node.after] = [[], []];
    for (const { first, last, between } of routes) {
      for (let layer = first.layer + 1; layer < last.layer; layer++) between.push(newSlot(layer, EDGE_ROOM));
      for (const [i, slot] of [...between, last].entries()) join(between[i - 1] ?? first, slot);
    }
  }
  const size = pack(connectedParts(nodes));
  const edges = routes.map(({ from, to, first, last, between }) => ({
    from,
    to,
    path: pathThrough([first, ...between, last]),
  }));
  return { places, edges, ...size };
}
