// Folders of files that appear, change and vanish at random, held against a model of each kind of file ingest.
import { expect, test } from "bun:test";
import { chance, Project, useHarness } from "./harness.ts";

useHarness();

const SEED = Number(process.env.SEED ?? 7);
const ROUNDS = 8;
const FOLDERS = 2;
const NAMES = ["a", "b", "c", "d"];
const KINDS = {
  replacing: { options: 'key: "id"', keyed: true, replaces: true },
  keyed: { options: 'key: "id", incremental: true', keyed: true },
  merging: { options: 'key: "id", incremental: true, write: "merge"', keyed: true, merges: true },
  replacing_keyless: { options: "", replaces: true },
  keyless: { options: "incremental: true" },
};

const text = JSON.stringify;
const sorted = (rows) => rows.map((row) => text(row)).sort();

/** What an ingest has loaded: each file's rows as [id, v], and the table's as [id, v, file]. */
class Model {
  files = new Map();
  table = [];

  constructor(kind) {
    Object.assign(this, kind);
  }

  /** Takes the folder in, or returns false where the shrink guard stops that. */
  load(folder) {
    const changed = [...folder].filter(([name, rows]) => text(this.files.get(name)) !== text(rows));
    const renamed = (rows) => this.keyed && changed.some(([, arriving]) => text(arriving) === text(rows));
    const staying = [...this.files].filter(([, rows]) => !this.replaces && !renamed(rows));
    const files = new Map([...staying, ...folder]);

    const all = [...files.keys()].sort().flatMap((name) => files.get(name).map((row) => [...row, name]));
    const byKey = new Map([...(this.merges ? this.table : []), ...all].map((row) => [row[0], row]));
    const table = this.keyed ? [...byKey.values()] : all;

    const shrinks = this.replaces
      ? table.length * 2 < this.table.length
      : changed.some(([name, rows]) => this.losesMost(this.files.get(name) ?? [], rows, byKey));
    if (!shrinks) Object.assign(this, { files, table });
    return !shrinks;
  }

  losesMost(before, after, byKey) {
    if (this.keyed) {
      const keys = [...new Set(before.map(([id]) => id))];
      return keys.filter((id) => !byKey.has(id)).length * 2 > keys.length;
    }
    const left = sorted(after);
    const lost = sorted(before).filter((row) => !left.includes(row) || !left.splice(left.indexOf(row), 1));
    return lost.length * 2 > before.length;
  }
}

function edit(folder, { below, pick }) {
  const name = pick(NAMES);
  const row = () => [below(8), below(3)];
  const rows = folder.get(name);
  const move = below(8);
  if (!rows)
    folder.set(
      name,
      move === 0 && folder.size ? pick([...folder.values()]) : Array.from({ length: 1 + below(5) }, row),
    );
  else if (move < 2 && folder.size > 1) folder.delete(name);
  else folder.set(name, [...rows.filter(() => below(3) > 0), row()]);
}

test(`random folders agree with the model (seed ${SEED})`, async () => {
  const random = chance(SEED);
  const project = new Project();
  const folders = Array.from({ length: FOLDERS }, () => new Map());
  // Beside a large file, the others count as small ones, of which a merge keeps track in another way.
  const large = Array.from({ length: 60 }, (_, n) => [100 + n, 0]);
  const cases = folders.flatMap((folder, n) =>
    Object.entries(KINDS).map(([kind, rules]) => {
      project.ingest(`${kind}_${n}`, `file: "files/${n}/*.csv", ${rules.options}`);
      return { asset: `${kind}_${n}`, folder, model: new Model(rules), stamps: new Map() };
    }),
  );
  const select = ({ asset }) => `SELECT '${asset}', id, v, parse_filename(_file, true), _loaded_at FROM ${asset}`;

  for (let round = 0; round < ROUNDS; round++) {
    folders.forEach((folder, n) => {
      if (round) project.remove(`files/${n}`);
      for (let edits = 1 + random.below(3); edits > 0; edits--) edit(folder, random);
      if (n % 2) folder.set("large", large);
      for (const [name, rows] of folder) project.write(`files/${n}/${name}.csv`, `id,v\n${rows.join("\n")}\n`);
    });
    const result = await project.run([], null);
    const stored = await project.rows(cases.map(select).join(" UNION ALL "));

    for (const one of cases) {
      const where = `${one.asset} in round ${round}: ${text([...one.folder])} after ${text([...one.model.files])}`;
      const errors = result.problems.filter((p) => p.asset === one.asset && p.severity === "error");
      expect(
        errors.map((p) => p.code),
        `${where}\n${text(errors)}`,
      ).toEqual(one.model.load(one.folder) ? [] : ["SHRINK_GUARD"]);
      const rows = stored.filter((row) => row[0] === one.asset).map((row) => row.slice(1));
      expect(sorted(rows.map((row) => row.slice(0, 3))), where).toEqual(sorted(one.model.table));

      // A keyed row has a new stamp if its value changed, and not if it only moved between files.
      for (const [id, v, , stamp] of one.model.keyed ? rows : []) {
        const before = one.stamps.get(id);
        if (before) expect(stamp === before.stamp, where).toBe(v === before.v);
      }
      one.stamps = new Map(rows.map(([id, v, , stamp]) => [id, { v, stamp }]));
    }
  }
});
