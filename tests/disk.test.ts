// Small disks: the reserve that downloads and spools leave, and what still works without any room.
import { expect, spyOn, test } from "bun:test";
import * as fs from "node:fs";
import { Spool } from "../runtime/rows.ts";
import { CROFT, onEnd, Project, useHarness } from "./harness.ts";
import { at, ScheduledProject } from "./scheduled_project.ts";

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

const MAY_MOUNT = Bun.spawnSync(["sh", "-c", "unshare -rm mount -t tmpfs none /tmp"]).success;

test.if(MAY_MOUNT)("on a disk with no room left, a failure is told and shown, and queries go on", async () => {
  const project = await ScheduledProject.ran();
  project.serve(2);
  const disk = new Project(null);
  const script = `set -e
    mount -t tmpfs none /dev/shm; mount -t tmpfs -o size=16m,nr_inodes=200 none "$1"; cp -a . "$1"; cd "$1"; export TMPDIR="$1"
    "$0" run --due --quiet; set +e
    cat /dev/zero >full; for n in $(seq 200); do touch full$n; done
    export CROFT_NOW=2026-03-02T11:00:00Z
    for tick in 1 2; do "$0" run --due --quiet >&2; done; "$0" query "FROM totals" --format csv >&2 && "$0" status --json`;
  const { stdout } = await project.plain(["-rm", "sh", "-c", script, CROFT, disk.root], {
    binary: "unshare",
    ...at("10:06"),
  });
  expect(JSON.parse(stdout).data.assets[0]).toMatchObject({ status: "failed", failure: { code: "DISK_FULL" } });
  expect(project.alerts).toEqual(["orders is failing"]);
});
