import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { join, relative } from "node:path";
import { CHECKOUT, Project, succeed, useHarness } from "./harness.ts";

useHarness();

const NOBODY = 65534;

function filesIn(folder) {
  const entries = fs.readdirSync(folder, { recursive: true, withFileTypes: true });
  return entries.filter((entry) => !entry.isDirectory());
}

test("an installed tree works after a move, for another user with nothing on the PATH", async () => {
  const place = new Project(null);
  const install = join(CHECKOUT, "scripts/install");
  await succeed(["sh", "-c", 'umask 077 && "$0" "$1"', install, place.path("first")]);
  const prefix = place.path("moved");
  fs.renameSync(place.path("first"), prefix);

  expect(filesIn(prefix).filter((entry) => entry.isSymbolicLink())).toEqual([]);
  expect(fs.readFileSync(join(prefix, "bin/croft")).includes(join(CHECKOUT, "build"))).toBe(false);
  expect(place.read("moved/share/man/man1/croft.1")).toContain(".TH ");
  expect(place.read("moved/share/bash-completion/completions/croft")).toContain("complete ");

  const licences = "moved/share/doc/croft/licenses";
  const listed = [...place.read(`${licences}/README`).matchAll(/ {2}see (.+)/g)].flatMap((match) =>
    match[1].split(", "),
  );
  const shipped = filesIn(place.path(licences)).map((file) =>
    relative(place.path(licences), join(file.parentPath, file.name)),
  );
  expect(shipped.toSorted()).toEqual([...new Set([...listed, "README", "expat", "jansson", "libevent"])].toSorted());
  expect(place.read(`${licences}/LGPL-2.1`)).toContain("END OF TERMS AND CONDITIONS");

  fs.chmodSync(place.root, 0o777);
  const asUser =
    process.getuid() === 0 ? [Bun.which("setpriv"), `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"] : [];
  const croft = (cwd, ...args) =>
    succeed([...asUser, join(prefix, "bin/croft"), ...args], { cwd, env: { PATH: "/nonexistent" } });
  const project = place.path("project");
  await croft(place.root, "init", "project");
  place.write("project/assets/orders.sql", "SELECT count(*) AS n FROM example_sales");
  await croft(project, "run");
  await croft(project, "validate", "--types");
  expect(JSON.parse(await croft(project, "query", "SELECT n FROM orders", "--json")).data.rows).toEqual([{ n: 120 }]);

  await succeed([install, "--remove", prefix]);
  expect(filesIn(prefix)).toEqual([]);
});
