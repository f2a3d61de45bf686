// `schedule on` and `off`. No test touches this machine's crontab: they have a fake one, or mounts of their own.
import { expect, test } from "bun:test";
import { cpSync, mkdirSync, readFileSync, renameSync, symlinkSync } from "node:fs";
import { CROFT, onEnd, Project, until, useHarness } from "./harness.ts";
import { at, fakeCrontab, ScheduledProject } from "./scheduled_project.ts";

useHarness();

const jobsOf = (crontab) =>
  crontab
    .read("table")
    .split("\n")
    .filter((line) => line.includes("run --due"));

test("on and off change one line, and leave every other byte alone", async () => {
  const crontab = fakeCrontab();
  const others = Buffer.from("# caf\xe9\n\nMAILTO=''\n0 3 * * *  backup % # croft\n", "latin1");
  const [one, two] = [new Project(), new Project()];
  const schedule = (project, args, exit = 0) => project.croft(["schedule", ...args], exit, { env: crontab.env });
  await schedule(one, ["off"]);
  expect(crontab.exists("table")).toBe(false);
  crontab.write("table", others);
  await Promise.all([one, two, one].map((project) => schedule(project, ["on"])));
  expect(jobsOf(crontab)).toHaveLength(2);
  expect((await schedule(one, ["status"])).data).toMatchObject({ state: "on", osJob: true });

  for (const argument of ["-l", "-"]) {
    crontab.write(`refuse${argument}`, "");
    expect((await schedule(one, ["off"], 1)).problem("CRONTAB_FAILED").message).toContain("not allowed");
    crontab.remove(`refuse${argument}`);
  }
  expect([(await schedule(one, [])).data.state, jobsOf(crontab).length]).toEqual(["on", 2]);

  expect((await schedule(one, ["on", "--no-os-job"])).data).toMatchObject({ state: "on", osJob: false });
  two.remove(".croft");
  expect((await schedule(two, ["off"])).data.state).toBe("off");
  expect(readFileSync(crontab.path("table"))).toEqual(others);
});

test("without cron, the fix is named and nothing is turned on", async () => {
  const project = new Project();
  const options = { env: { PATH: project.root } };
  expect((await project.croft(["schedule", "on"], 1, options)).problem("CRONTAB_FAILED").hint).toContain("--no-os-job");
  expect((await project.croft(["schedule"], 0, options)).data.state).toBe("off");
  await project.croft(["schedule", "off"], 0, options);
});

test("the line works in a bare environment, follows a move, and is not taken by a copy", async () => {
  const crontab = fakeCrontab();
  const project = new ScheduledProject();
  project.ingest("orders", 'schedule: "hourly", secrets: ["TOKEN"], rows: () => [{ path: process.env.PATH }]');
  await project.run([], 0, at("10:05", { TOKEN: "of the shell" }));
  const turnOn = (target) =>
    target.croft(["schedule", "on"], 0, at("10:06", { ...crontab.env, TOKEN: "of the shell" }));
  expect((await turnOn(project)).problem("SECRET_MISSING").message).toStartWith("TOKEN is not in .env");
  await project.croft(["secrets", "set", "TOKEN"], 0, { stdin: "of the file" });

  const moved = new Project(null);
  renameSync(project.root, moved.root);
  expect((await moved.croft(["status"], 0, at("10:07"))).problem("SCHEDULE_NOT_TICKING").message).toContain(
    project.root,
  );
  expect((await turnOn(moved)).problems).toEqual([]);
  expect(jobsOf(crontab)).toHaveLength(1);
  const job = Bun.spawn(["/bin/sh", "-c", jobsOf(crontab)[0].replace("* * * * * ", "")], at("11:00"));
  expect([await job.exited, await job.stdout.text(), moved.read(".croft/tick.log")]).toEqual([0, "", ""]);
  expect(await moved.value("SELECT path FROM orders")).toBe(crontab.env.PATH);

  const copy = new Project(null);
  cpSync(moved.root, copy.root, { recursive: true });
  await turnOn(copy);
  expect(jobsOf(crontab)).toHaveLength(2);
});

// Cron must be root. It waits for the next whole minute.
const MAY_ISOLATE = process.getuid() === 0 && Bun.spawnSync(["unshare", "--mount", "--pid", "--fork", "true"]).success;

test.skipIf(!MAY_ISOLATE)("Debian's cron runs what is due, whatever the paths hold", async () => {
  const project = await ScheduledProject.ran();
  const parent = new Project(null);
  const root = parent.path(`100% "$HOME" #x`);
  const bin = parent.path("a\\\\b\\%c\\'d");
  mkdirSync(bin);
  symlinkSync(CROFT, `${bin}/croft`);
  renameSync(project.root, root);
  project.root = root;
  project.serve(2);
  const script = `
    for folder in /run /etc/cron.d /var/spool/cron/crontabs; do mount -t tmpfs tmpfs $folder; done
    mount --bind /dev/null /etc/crontab
    croft schedule on
    exec /usr/sbin/cron -f`;
  const cron = Bun.spawn(["unshare", "--mount", "--pid", "--kill-child", "--mount-proc", "sh", "-ec", script], {
    cwd: root,
    env: { PATH: `${bin}:${process.env.PATH}` },
    stdout: "ignore",
  });
  onEnd(async () => {
    cron.kill("SIGKILL");
    await cron.exited;
  });
  await until(() => cron.exitCode !== null || project.api.requests.length > 0);
  expect(cron.exitCode).toBeNull();
  await until(async () => (await project.value("FROM totals")) === 2);
});
