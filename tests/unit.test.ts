// Runs the programs built from tests/unit/, which stand beside the checked croft. CROFT_UNIT picks one.
import { expect, test } from "bun:test";
import { basename, dirname, join } from "node:path";
import { CHECKOUT, useHarness } from "./harness.ts";

useHarness();

const BIN = dirname(process.env.CROFT_CHECKED ?? join(CHECKOUT, "build-checked/bin/croft"));

for (const file of new Bun.Glob(`unit/${process.env.CROFT_UNIT ?? "*"}.c`).scanSync(import.meta.dir)) {
  test(file, async () => {
    const child = Bun.spawn([join(BIN, `unit-${basename(file, ".c")}`)], {
      env: { ...process.env, G_SLICE: "always-malloc" },
      stderr: "pipe",
    });
    const [exit, stdout, stderr] = await Promise.all([child.exited, child.stdout.text(), child.stderr.text()]);
    expect(exit, stdout + stderr).toBe(0);
    expect(stdout).toMatch(/^ok 1 /m);
  });
}
