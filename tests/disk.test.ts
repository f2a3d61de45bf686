// The reserve that downloads and spools leave, on a disk that is made to look small.
import { expect, spyOn, test } from "bun:test";
import * as fs from "node:fs";
import { Spool } from "../runtime/rows.ts";
import { onEnd, Project, useHarness } from "./harness.ts";

useHarness();

const MIB = 2 ** 20;

test("endless rows stop short of a full disk", () => {
  const path = new Project().path("spool");
  const free = () => 20 * MIB - fs.statSync(path).size;
  const statfs = spyOn(fs, "statfsSync").mockImplementation(() => ({ blocks: 20 * MIB, bsize: 1, bavail: free() }));
  onEnd(() => statfs.mockRestore());
  const spool = new Spool(path);
  const fill = () => {
    while (free() > 0) spool.write({ text: "x".repeat(1000) });
  };
  expect(fill).toThrow("is more than the disk's free space less a reserve");
  expect(free()).toBeWithin(MIB / 2, 2.5 * MIB);
});
