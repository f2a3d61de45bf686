// main.ts [--scale FRACTION] [--trials N] [CASE...]: prints the table of docs/reference/performance.md.
import { cpus, totalmem } from "node:os";
import { parseArgs } from "node:util";
import type { Case, Trial } from "./case.ts";
import { CASES } from "./cases.ts";
import { Project } from "./project.ts";

function refuse(message: string): never {
  console.error(message);
  process.exit(2);
}

function positive(flag: string, text: string): number {
  return Number(text) > 0 ? Number(text) : refuse(`--${flag} takes a number above 0, not "${text}".`);
}

function caseNamed(name: string): Case {
  const names = CASES.map((known) => known.name);
  return CASES[names.indexOf(name)] ?? refuse(`There is no case "${name}". The cases are ${names.join(", ")}.`);
}

async function runTrials(subject: Case, size: number, count: number): Promise<Trial[]> {
  using project = new Project();
  const trials: Trial[] = [];
  for await (const trial of subject.trials(project, size)) if (trials.push(trial) >= count) break;
  return trials;
}

function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (values.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

const time = (seconds: number) => (seconds < 1 ? `${(seconds * 1000).toPrecision(3)} ms` : `${seconds.toFixed(2)} s`);
const tableRow = (cells: string[]) => console.log(`| ${cells.join(" | ")} |`);

/** The cells croft, floor, ratio and peak memory. */
function figures(trials: Trial[]): string[] {
  const seconds = median(trials.map((trial) => trial.croft.seconds));
  const floor = median(trials.map((trial) => trial.floorSeconds ?? 0));
  const peak = Math.max(...trials.map((trial) => trial.croft.peakBytes));
  return [
    time(seconds),
    floor ? time(floor) : "",
    floor ? (seconds / floor).toFixed(2) : "",
    peak ? `${Math.round(peak / 2 ** 20)} MiB` : "",
  ];
}

const { values, positionals } = parseArgs({
  options: { scale: { type: "string", default: "1" }, trials: { type: "string", default: "3" } },
  allowPositionals: true,
});
const scale = positive("scale", values.scale);
const count = positive("trials", values.trials);
const chosen = positionals.length ? positionals.map(caseNamed) : CASES.filter((known) => !known.onRequest);

const machine = `${cpus().length} cores (${cpus()[0].model}) and ${Math.round(totalmem() / 2 ** 30)} GiB of memory`;
console.log(`Measured on ${machine}; each time is the median of ${count}.\n`);
tableRow(["case", "work", "croft", "floor", "ratio", "peak memory"]);
tableRow(["---", "---", "---:", "---:", "---:", "---:"]);
const remarks: string[] = [];
for (const subject of chosen) {
  const size = Math.ceil(subject.size * scale);
  const work = subject.work.replace(/\bN\b/, size.toLocaleString("en-US"));
  try {
    const trials = await runTrials(subject, size, count);
    tableRow([subject.name, work, ...figures(trials)]);
    for (const { remark } of trials) if (remark) remarks.push(`${subject.name}: ${remark}`);
  } catch (error) {
    console.error(`${subject.name} failed: ${error}`);
    process.exitCode = 1;
  }
}
for (const remark of remarks) console.log(`\n${remark}`);
