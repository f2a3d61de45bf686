// Checking a project without its data: `validate` and `test`.
import type { Trial } from "./case.ts";
import type { Project } from "./project.ts";
import { writeTree } from "./tables.ts";

export async function* validateCold(project: Project, size: number): AsyncGenerator<Trial> {
  writeTree(project, size);
  for (;;) {
    project.forget();
    yield { croft: await project.croft("validate") };
  }
}

export async function* validateEdited(project: Project, size: number): AsyncGenerator<Trial> {
  writeTree(project, size);
  await project.croft("validate");
  for (let trial = 1; ; trial++) {
    project.sql("edited", `SELECT ${trial} AS id`);
    yield { croft: await project.croft("validate") };
  }
}

export async function* sqlTests(project: Project, size: number): AsyncGenerator<Trial> {
  project.sql("parcels", "SELECT 1 AS id, 'north' AS route, 2.5 AS weight");
  project.sql("routes", "SELECT route, sum(weight) AS total FROM parcels GROUP BY route", "route");
  project.write(
    "tests/routes.test.ts",
    `import { expect, test } from "bun:test";
     import { build } from "@zabaca/croft/test";
     for (let n = 0; n < ${size}; n++)
       test(String(n), async () => {
         const parcels = [{ route: String(n), weight: 1 }, { route: String(n), weight: 2 }];
         expect(await build("routes", { inputs: { parcels } })).toEqual([{ route: String(n), total: "3.0" }]);
       });`,
  );
  for (;;) yield { croft: await project.croft("test") };
}
