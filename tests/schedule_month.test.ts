// March 2026 in Berlin, with nobody at the keyboard but where it says so.
import { expect, test } from "bun:test";
import { gate, mockApi, until, useHarness } from "./harness.ts";
import { confirmed } from "./paid_project.ts";
import { at, refusal, ScheduledProject } from "./scheduled_project.ts";

useHarness();

test("a month of outages, edits, kills and a clock change ends with the right tables and alerts", async () => {
  const project = new ScheduledProject("", { timezone: "Europe/Berlin" });
  let stalls = false;
  const paid = mockApi(({ body }) => (stalls ? gate().opened : { label: `l${body.id}` }));
  const source = [];
  const sell = (count) => {
    for (let i = 0; i < count; i++) source.push({ id: source.length + 1, amount: (source.length * 7) % 10 });
  };
  const healthy = ({ query }) => source.filter(({ id }) => id > (query.since ?? 0));
  // An append shows a row that was fetched twice.
  project.ingest(
    "orders",
    `schedule: "daily at 02:30", maxAge: "60 hours", incremental: "id", write: "append",
    async *rows({ http, since }) { yield (await http.get("${project.api.url}", { query: { since }, retries: 0 })).json(); }`,
  );
  project.sql("clean", "-- key: id\n-- check: amount >= 0\nSELECT id, amount FROM orders");
  project.sql("totals", "SELECT count(*) AS n, sum(amount)::INTEGER AS amount FROM clean");
  project.transform(
    "labels",
    `inputs: ["clean"], key: "id", incremental: true, confirmAbove: 10,
    async each({ id }, { http }) { return { id, ...(await http.post("${paid.url}", { id })).json() }; }`,
  );
  project.answer = healthy;
  sell(1);
  await project.run([], 0, at("2026-02-28T12:00:00+01:00"));
  await project.croft(["schedule", "on", "--no-os-job"], 0, at("2026-02-28T12:00:00+01:00"));

  let day = 0;
  const told = [];
  const clock = (time) => at(`2026-03-${String(day).padStart(2, "0")}T${time}:00+0${day < 29 ? 1 : 2}:00`);
  async function tick(time) {
    const result = await project.run(["--due"], null, clock(time));
    told.push(...project.alerts.slice(told.length).map((alert) => `${day}. ${time} ${alert}`));
    return result;
  }
  async function night(sold = 1, times = ["02:30", "02:31", "02:33", "02:41"]) {
    sell(sold);
    for (const time of times) await tick(time);
  }
  async function killWhen(condition) {
    const run = project.start(["run", "--due"], clock("02:30"));
    await until(condition);
    run.kill("SIGKILL");
    await run.done;
  }
  const asleep = () => sell(1);
  const quiet = () => night(0);

  const events = {
    3: async () => {
      project.answer = refusal(503);
      await night(1, ["02:30"]);
      project.answer = healthy;
      expect((await tick("02:31")).built).toContain("totals");
    },
    5: () => {
      project.answer = refusal(503);
      return night();
    },
    7: () => {
      project.answer = healthy;
      return night();
    },
    9: async () => {
      project.edit("assets/orders.ts", "retries: 0", "retries: 0, timeoutMs: 60000");
      await night();
      await project.run(["orders"], 0, clock("09:00"));
      await tick("09:01");
    },
    11: async () => {
      const asked = project.api.requests.length;
      project.answer = () => gate().opened;
      await killWhen(() => project.api.requests.length > asked);
      project.answer = healthy;
      await night(1, ["02:31"]);
    },
    12: asleep,
    13: asleep,
    14: asleep,
    15: () => night(1, ["10:17", "10:18"]),
    17: quiet,
    18: quiet,
    19: quiet,
    21: () => night(20),
    22: async () => {
      await night();
      await confirmed(project, ["run", "labels"]);
      await tick("09:00");
    },
    24: async () => {
      source.push({ id: source.length + 1, amount: -5 });
      await night();
      project.edit("assets/clean.sql", "id, amount FROM", "id, abs(amount) AS amount FROM");
      await project.croft(["preview", "clean"], 0, clock("09:00"));
      await tick("09:01");
    },
    27: async () => {
      const asked = paid.requests.length;
      sell(1);
      stalls = true;
      await killWhen(() => paid.requests.length > asked);
      stalls = false;
      await night(0, ["02:31"]);
      expect((await project.croft(["status"], 0, clock("02:32"))).data.healthy).toBe(true);
    },
    29: async () => {
      sell(1);
      expect((await project.due("2026-03-29T01:59:00+01:00")).built).toEqual([]);
      expect((await tick("03:00")).built).toContain("totals");
      expect((await tick("03:30")).built).toEqual([]);
    },
  };
  for (day = 1; day <= 31; day++) await (events[day] ?? night)();

  expect(told).toEqual([
    "5. 02:33 orders is failing",
    "7. 02:30 orders has recovered",
    "9. 02:41 orders is overdue",
    "9. 09:01 orders has recovered",
    "19. 02:30 orders is overdue",
    "20. 02:30 orders has recovered",
    "21. 02:30 labels needs a person",
    "22. 09:00 labels has recovered",
    "24. 02:30 clean is failing",
    "25. 02:30 clean has recovered",
  ]);
  const ids = source.map(({ id }) => id);
  expect(await project.rows("SELECT id, amount FROM orders ORDER BY id")).toEqual(source.map(Object.values));
  expect(await project.rows("SELECT id, label FROM labels ORDER BY id")).toEqual(ids.map((id) => [id, `l${id}`]));
  expect(await project.rows("SELECT n, amount FROM totals")).toEqual([
    [ids.length, source.reduce((sum, { amount }) => sum + Math.abs(amount), 0)],
  ]);
  // The call that was in flight at the second kill is made twice.
  expect(paid.requests.length).toBe(ids.length + 1);
  expect((await project.croft(["status", "--check"], 0, at("2026-03-31T02:42:00+02:00"))).problems).toEqual([]);
});
