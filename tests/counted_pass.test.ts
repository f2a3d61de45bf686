// The rule for positions behind a loop, against simulated loops that know which rows they still owe output for.
import { expect, test } from "bun:test";
import { CountedPass } from "../runtime/transform/counted_pass.ts";
import { Passes } from "../runtime/transform/passes.ts";
import { chance, useHarness } from "./harness.ts";

useHarness();

/** Each shape takes the rows that are held, the newest last, and says how many of the oldest to yield for now. */
const SHAPES = {
  plain: { release: (held) => held.length, outputs: [0, 1, 1, 2, 5] },
  batches: { release: (held, size) => (held.length === size ? size : 0), outputs: [0, 1, 1, 3] },
  "batches closed by the next row": { release: (held, size) => (held.length > size ? size : 0), outputs: [2] },
  "those, with few outputs to spare": {
    release: (held, size) => (held.length > size ? size : 0),
    outputs: [1, 1, 1, 1, 1, 1, 2],
  },
  "reading ahead": { release: (held, size) => (held.length > size ? 1 : 0), outputs: [0, 1, 1] },
};

function simulate({ release, outputs }, random, check) {
  const passes = new Passes(CountedPass);
  const pass = passes.begin("input");
  const size = 1 + random.below(9);
  const held = [];
  let complete = 0;
  for (let row = 0; row < 200; row++) {
    passes.ask(pass);
    check(pass.done, complete);
    pass.take();
    held.push(random.pick(outputs));
    for (const count of held.splice(0, release(held, size))) {
      for (let i = 0; i < count; i++) {
        passes.give(1);
        check(pass.done, complete);
      }
      complete++;
    }
  }
  return { passes, pass, complete };
}

test.each(Object.keys(SHAPES))("no row with output to come is passed: %s", (name) => {
  for (let seed = 0; seed < 50; seed++) {
    const overshoots = [];
    const { pass } = simulate(SHAPES[name], chance(seed), (done, complete) => done > complete && overshoots.push(done));
    expect(overshoots).toEqual([]);
    expect(pass.done).toBeGreaterThan(80);
  }
});

test.each(["plain", "reading ahead"])("with one output a row, no row comes again: %s", (name) => {
  const { passes, pass, complete } = simulate({ ...SHAPES[name], outputs: [1] }, chance(7), () => {});
  passes.ask(pass);
  expect(pass.done).toBe(complete);
});

/** Each position that a loop comes to, when it gives `outputsAt(n)` outputs on taking its nth row. */
function positions(rows, outputsAt) {
  const passes = new Passes(CountedPass);
  const pass = passes.begin("input");
  const seen = new Set();
  for (let n = 1; n <= rows; n++) {
    passes.ask(pass);
    seen.add(pass.done);
    pass.take();
    passes.give(outputsAt(n));
  }
  return [...seen];
}

test.each([8, 10, 20])("behind batches of 10 rows with %d outputs, a position lies between two", (outputs) => {
  for (const carried of [0, 1]) {
    const seen = positions(55, (n) => (n > 1 && n % 10 === carried ? outputs : 0));
    expect([seen.filter((n) => n % 10), seen.at(-1) >= 30]).toEqual([[], true]);
  }
});

test("outputs between batches pass no row that waits in one, but a single batch does not stop the count", () => {
  expect(positions(99, (n) => (n % 25 === 0 ? 21 : Number(n % 5 === 0))).filter((n) => n > 4)).toEqual([25, 50, 75]);
  expect(positions(30_001, (n) => [0, 2, 0][n - 1] ?? 1).at(-1)).toBe(19_999);
});

test("a loop that is left early gets its last row again, and one that runs out gets none", () => {
  const { passes, pass } = simulate({ ...SHAPES.plain, outputs: [1] }, chance(1), () => {});
  passes.finish(false);
  expect(pass.done).toBe(199);
  pass.runOut();
  passes.finish(true);
  expect(pass.done).toBe(200);
});

test("outputs do not count for one input while another's rows are held", () => {
  const passes = new Passes(CountedPass);
  const [first, second] = [passes.begin("first"), passes.begin("second")];
  passes.ask(first);
  first.take();
  passes.ask(second);
  second.take();
  passes.give(1);
  passes.ask(second);
  expect([first.done, second.done]).toEqual([0, 0]);
});
