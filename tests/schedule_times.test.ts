// What a schedule's text means, and when it fires.
import { expect, test } from "bun:test";
import { chance, Project, useHarness } from "./harness.ts";
import { at } from "./scheduled_project.ts";

useHarness();

function projectOf(texts) {
  const project = new Project();
  for (const [i, text] of texts.entries())
    project.ingest(`s${1000 + i}`, `schedule: ${JSON.stringify(text)}, rows: () => []`);
  return project;
}

async function schedulesOf(project, timezone, now) {
  project.write("croft.json", JSON.stringify({ timezone }));
  return (await project.croft(["validate"], 0, at(now))).data.assets.map((asset) => asset.schedule);
}

test("words and nicknames become cron", async () => {
  const meanings = {
    "every minute": "* * * * *",
    "every 15 minutes": "*/15 * * * *",
    "every 5m": "*/5 * * * *",
    "every 120 minutes": "0 */2 * * *",
    "every hour at :15": "15 * * * *",
    "every 6 hours at :05": "5 */6 * * *",
    "every 24 hours": "0 0 * * *",
    hourly: "0 * * * *",
    "  Daily   at 06:30 ": "30 6 * * *",
    "every day at 12am": "0 0 * * *",
    "daily at 12:15 PM": "15 12 * * *",
    "daily at 9am, noon and 5pm": "0 9,12,17 * * *",
    "weekdays at 9am": "0 9 * * 1-5",
    "every weekend": "0 0 * * 0,6",
    "every monday and thursday at 18:00": "0 18 * * 1,4",
    "on Sundays, Tues, and fri at midnight": "0 0 * * 0,2,5",
    "monday to friday at 9am": "0 9 * * 1,2,3,4,5",
    "every fri-mon and wed": "0 0 * * 0,1,3,5,6",
    "weekly on wednesday": "0 0 * * 3",
    monthly: "0 0 1 * *",
    "monthly on the 15th at 7": "0 7 15 * *",
    "@hourly": "0 * * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@annually": "0 0 1 1 *",
    "0  9\t* jan-MAR mon-fri": "0 9 * jan-MAR mon-fri",
    "0 0 29 2 *": "0 0 29 2 *",
  };
  const schedules = await schedulesOf(projectOf(Object.keys(meanings)), "UTC", "10:00");
  expect(Object.fromEntries(schedules.map(({ text, cron }) => [text, cron]))).toEqual(meanings);
  expect(schedules.at(-1).next.map((time) => time.slice(0, 10))).toEqual(["2028-02-29", "2032-02-29", "2036-02-29"]);
});

test("any other text is refused at its line, with the reason", async () => {
  const reasons = {
    "": "neither cron nor words",
    "every blue moon": "neither cron nor words",
    "every 2 days": "a day at most",
    "every 30 seconds": "whole minutes",
    "15 minutes": "from `15` on Write cron",
    "daily at 9.30": "from `.` on Write cron",
    "every wensday": "Did you mean `wednesday`",
    "every 15 minutes at 9am": "neither cron nor words",
    täglich: "neither cron nor words",
    "@reboot": "neither cron nor words",
    dayly: "Did you mean `daily`",
    "every 45 minutes": "evenly",
    "every 0 minutes": "evenly",
    "every 5 hours": "evenly",
    "daily at 24:00": "time of day",
    "daily at 13pm": "time of day",
    "daily at 9:00 and 17:30": "same number of minutes",
    "* * * * * *": "five fields",
    "60 * * * *": "minute cannot be `60`",
    "*/0 * * * *": "minute cannot be",
    "1,,2 * * * *": "minute cannot be",
    "0 17-9 * * *": "hour cannot be",
    "0 0 0 * *": "day of the month cannot be",
    "0 0 * * mo": "day of the week cannot be",
    "0 0 30 2 *": "never fire",
    ["daily ".repeat(100)]: "longer than 500",
  };
  const { problems } = await projectOf(Object.keys(reasons)).croft(["validate"], 2);
  expect(problems.map(({ code, line }) => [code, line])).toEqual(
    Object.keys(reasons).map(() => ["SCHEDULE_INVALID", 2]),
  );
  for (const [i, reason] of Object.values(reasons).entries())
    expect(`${problems[i].message} ${problems[i].hint}`).toContain(reason);
});

test("wrong ages, retries, settings and clocks are refused", async () => {
  const project = new Project();
  project.ingest("a", 'maxAge: "soon", retries: -1, rows: () => []');
  project.sql("b", "-- maxAge: 2\nSELECT 1 AS n");
  project.transform("c", 'inputs: [], schedule: "daily", rows: () => []');
  expect((await project.croft(["validate"], 2)).problems.map(({ asset }) => asset)).toEqual(["a", "a", "b", "c"]);
  expect((await project.croft(["status"], 2, { env: { CROFT_NOW: "noon" } })).problems[0].message).toContain(
    "CROFT_NOW",
  );
  for (const notify of ["x", { webook: "$A" }, { webhook: "hooks.example/s3cr3t" }, { webhook: "$" }, { desktop: 1 }]) {
    project.write("croft.json", JSON.stringify({ notify }));
    const { codes, text } = await project.croft(["status"], 2);
    expect([codes, text.includes("s3cr3t")]).toEqual([["CONFIG_INVALID"], false]);
  }
});

const MINUTE_MS = 60_000;

function randomField({ below, pick }, least, most) {
  const value = () => least + below(most - least + 1);
  const range = () => [value(), value()].sort((a, b) => a - b).join("-");
  const step = () => `/${1 + below(7)}`;
  const forms = [() => "*", () => `*${step()}`, value, range, () => range() + step(), () => `${value()},${range()}`];
  return String(pick(forms)());
}

const firingsOf = (schedules) => schedules.map(({ cron, next }) => [cron, ...next.map((time) => Date.parse(time))]);

test("random cron fires when Bun says that it does", async () => {
  const random = chance(13);
  const limits = [
    [0, 59],
    [0, 23],
    [1, 28],
    [1, 12],
    [0, 7],
  ];
  const texts = Array.from({ length: 60 }, () =>
    limits.map(([least, most]) => randomField(random, least, most)).join(" "),
  );
  const project = projectOf(texts);
  // None of these zones changes its clocks.
  for (const tz of ["UTC", "Asia/Kathmandu", "Pacific/Kiritimati", "America/Phoenix"]) {
    const now = Date.UTC(2026, 0, 1 + random.below(1500), 0, 0, random.below(86_400));
    const expected = texts.map((text) => {
      let time = now;
      return [text, ...[1, 2, 3].map(() => (time = Number(Bun.cron.parse(text, time, { tz }))))];
    });
    expect(firingsOf(await schedulesOf(project, tz, new Date(now).toISOString()))).toEqual(expected);
  }
});

/** For each minute of five days: the instant, and the latest time that the zone's clocks have shown by then. */
function clockReadings(timeZone, start) {
  const format = new Intl.DateTimeFormat("sv", { timeZone, dateStyle: "short", timeStyle: "short" });
  let [latest, offset] = [0, 0];
  return Array.from({ length: 5 * 1440 }, (_, minute) => {
    const instant = start + minute * MINUTE_MS;
    if (minute % 30 === 0) offset = Date.parse(`${format.format(instant)}Z`) - instant;
    latest = Math.max(latest, instant + offset);
    return { instant, latest };
  });
}

// Bun treats a gap and a repeat in its own way, so here it only says which readings of the clock match.
test("a time fires when the clocks first reach or pass it", async () => {
  const random = chance(7);
  const texts = Array.from(
    { length: 24 },
    (_, i) => `${randomField(random, 0, 59)} ${["*", 0, 1, 2, "1-3", 23][i % 6]} * * *`,
  );
  const project = projectOf(texts);
  const changes = {
    "Europe/Berlin": ["2026-03-29T01:00Z", "2026-10-25T01:00Z"],
    "Europe/Dublin": ["2026-10-25T01:00Z"],
    "America/Santiago": ["2026-04-05T03:00Z", "2026-09-06T04:00Z"], // at midnight
    "Australia/Lord_Howe": ["2026-04-04T15:00Z", "2026-10-03T15:30Z"], // by half an hour
    "Pacific/Apia": ["2011-12-30T10:00Z"], // by a whole day
  };
  for (const [zone, instants] of Object.entries(changes)) {
    for (const change of instants.map((instant) => Date.parse(instant))) {
      const readings = clockReadings(zone, change - 120 * MINUTE_MS);
      for (const minutes of [-70, -1, 10]) {
        const expected = texts.map((text) => {
          const firings = [];
          for (let reading = readings[120 + minutes]; firings.length < 3; firings.push(reading.instant)) {
            const wanted = Number(Bun.cron.parse(text, reading.latest, { tz: "UTC" }));
            reading = readings.find(({ latest }) => latest >= wanted);
          }
          return [text, ...firings];
        });
        const now = new Date(change + minutes * MINUTE_MS).toISOString();
        expect(firingsOf(await schedulesOf(project, zone, now)), `${zone} at ${now}`).toEqual(expected);
      }
    }
  }
});
