// Runs a program, and measures its time and memory together with its children's.
import { readdirSync, readFileSync } from "node:fs";

const SAMPLE_MS = 20;

export interface Measurement {
  seconds: number;
  /** The most resident memory seen. 0 when the program ended before the first sample. */
  peakBytes: number;
  stdout: string;
}

/** Resident memory of a process and its descendants. One that has just ended counts as nothing. */
export function residentBytes(pid: string): number {
  try {
    const kibibytes = /^VmRSS:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0;
    return readdirSync(`/proc/${pid}/task`)
      .flatMap((thread) => readFileSync(`/proc/${pid}/task/${thread}/children`, "utf8").match(/\d+/g) ?? [])
      .reduce((sum, child) => sum + residentBytes(child), Number(kibibytes) * 1024);
  } catch {
    return 0;
  }
}

/** Throws unless the program exits with 0. */
export async function measure(command: string[], cwd: string, stdin?: string): Promise<Measurement> {
  const start = performance.now();
  const child = Bun.spawn(command, { cwd, stdin: stdin ? Buffer.from(stdin) : "ignore", stderr: "pipe" });
  const output = Promise.all([new Response(child.stdout).text(), new Response(child.stderr).text()]);
  let peakBytes = 0;
  const sampler = setInterval(() => {
    peakBytes = Math.max(peakBytes, residentBytes(String(child.pid)));
  }, SAMPLE_MS);
  const exit = await child.exited;
  const seconds = (performance.now() - start) / 1000;
  clearInterval(sampler);
  const [stdout, stderr] = await output;
  if (exit !== 0) throw new Error(`${command.join(" ")} exited with ${exit}\n${stdout}${stderr}`);
  return { seconds, peakBytes, stdout };
}
