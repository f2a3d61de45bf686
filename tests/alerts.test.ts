import { expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { basename } from "node:path";
import { gate, until, useHarness } from "./harness.ts";
import { at, refusal, ScheduledProject } from "./scheduled_project.ts";

useHarness();

test("an alert says what broke and how to mend it, with no secret and no markup", async () => {
  const project = await ScheduledProject.ran();
  project.answer = () => new Response(`<!channel> ${project.hook.url}/services/s3cr3t-path`, { status: 401 });
  const { data } = await project.due("11:00", 1);
  await project.due("12:00", 1);
  expect(project.hook.requests.map(({ method, path }) => [method, path])).toEqual([["POST", "/services/s3cr3t-path"]]);
  const [{ body }] = project.hook.requests;
  expect(body).toMatchObject({
    project: basename(project.root),
    ok: false,
    exit: 1,
    problems: [{ code: "HTTP_ERROR", asset: "orders" }],
    next: [{ command: "croft logs orders" }, { command: "croft status" }],
    data,
  });
  expect(body.text).toMatch(
    /: orders is failing\nHTTP_ERROR: .*401.*&lt;!channel&gt; \[redacted\]\nCheck the credentials/,
  );
  expect(JSON.stringify(body)).not.toContain("s3cr3t");

  // What a person has seen for themselves is not told, but its mending is.
  project.serve(1);
  await project.run([], 0, at("12:10"));
  await project.due("12:11");
  project.answer = refusal(401);
  await project.run([], 1, at("12:20"));
  await project.due("12:21");
  expect(project.alerts).toEqual(["orders is failing", "orders has recovered"]);
  expect(project.hook.requests[1].body).toMatchObject({ ok: true, exit: 0, problems: [] });
});

test("an outage is told even when the schedule fires faster than the retries", async () => {
  const project = await ScheduledProject.ran();
  project.edit("assets/orders.ts", "every hour", "every minute");
  await project.run([], 0, at("10:06"));
  project.answer = refusal(503);
  const told = [];
  for (const time of ["10:07", "10:08", "10:09", "10:10"])
    told.push(await project.due(time, 1).then(() => project.alerts.length));
  expect(told).toEqual([0, 0, 1, 1]);
});

test("alerts that cannot be delivered fail nothing, and come later in order", async () => {
  const project = await ScheduledProject.ran('maxAge: "1 hour",');
  project.hear = refusal(500);
  expect((await project.due("11:06")).problem("ALERT_UNDELIVERED").message).toEndWith("the webhook answered 500");
  project.serve(2);
  project.hear = refusal(302, { location: "/login" });
  expect((await project.due("12:00")).problem("ALERT_UNDELIVERED").message).toStartWith("2 alerts");
  const secrets = project.read(".env");
  project.write(".env", "");
  await project.due("12:01");
  expect((await project.status("12:01")).problem("ALERT_UNDELIVERED").message).toContain("ALERTS");
  expect((await project.croft(["secrets"])).data.secrets).toMatchObject([{ name: "ALERTS", status: "missing" }]);

  project.write(".env", secrets);
  project.hear = () => ({});
  for (const time of ["12:02", "12:03"]) expect((await project.due(time)).problems).toEqual([]);
  expect(project.alerts).toEqual([...Array(3).fill("orders is overdue"), "orders has recovered"]);
  expect(new Set(project.hook.requests.map(({ headers }) => headers["idempotency-key"])).size).toBe(2);
});

test("a step that drags on does not keep its table's age from being told", async () => {
  const project = await ScheduledProject.ran('maxAge: "1 hour",');
  const answer = gate();
  project.answer = () => answer.opened.then(() => [{ id: 2 }, { id: 1 }]);
  const slow = project.due("11:00");
  await until(() => project.api.requests.length);
  const told = [];
  for (const time of ["11:09", "11:10", "11:11"]) told.push(await project.due(time).then(() => project.alerts.length));
  expect(told).toEqual([0, 1, 1]);
  answer.open();
  await slow;
  await project.due("11:12");
  expect(project.alerts).toEqual(["orders is overdue", "orders has recovered"]);
});

test("the desktop hears once, whatever becomes of the webhook", async () => {
  const project = await ScheduledProject.ran("", { notify: { webhook: "$ALERTS", desktop: true } });
  project.write("bin/notify-send", '#!/bin/sh\nprintf "%s|" "$@" >>shown\n');
  chmodSync(project.path("bin/notify-send"), 0o755);
  project.answer = project.hear = refusal(404);
  await project.due("11:00", 1, { PATH: project.path("bin") });
  await project.due("11:01", 0, { PATH: project.path("bin") });
  expect(project.read("shown")).toMatch(/^--urgency=critical\|--\|croft\|[^|]*orders is failing[^|]*\|$/);
});

test("it is told when no run can start at all", async () => {
  const project = await ScheduledProject.ran();
  const database = await Bun.file(project.path("warehouse.duckdb")).bytes();
  project.write("warehouse.duckdb", "not a database");
  for (const time of ["11:00", "11:01", "11:02", "11:03"]) (await project.due(time, 1)).problem("DB_UNREADABLE");
  project.write("warehouse.duckdb", database);
  expect((await project.due("11:04")).built).toEqual(["orders"]);
  expect(project.alerts).toEqual(["schedules cannot run", "schedules run again"]);
});
