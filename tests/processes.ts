// Other processes, as the kernel sees them.
import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { until } from "./harness.ts";

/** The state letter of each thread: T is suspended, and Z has ended but is not reaped. None once it is gone. */
function statesOf(pid) {
  const stateOf = (thread) => readFileSync(`/proc/${pid}/task/${thread}/stat`, "utf8").match(/.*\) (\S)/s)[1];
  try {
    return readdirSync(`/proc/${pid}/task`).map(stateOf).join("");
  } catch (error) {
    if (!["ENOENT", "ESRCH"].includes(error.code)) throw error;
    return existsSync(`/proc/${pid}`) ? statesOf(pid) : "";
  }
}

export const isAlive = (pid) => /[^ZX]/.test(statesOf(pid));

/** Settles once it does nothing more until a SIGCONT. */
export function suspend(pid) {
  process.kill(pid, "SIGSTOP");
  return until(() => /^T+$/.test(statesOf(pid)));
}

/** Settles once its files are closed. */
export function kill(pid) {
  process.kill(pid, "SIGKILL");
  return until(() => /^[ZX]?$/.test(statesOf(pid)));
}

/** Whether a process has a file open whose path ends so. */
export function hasOpen(pid, ending) {
  try {
    return readdirSync(`/proc/${pid}/fd`).some((fd) => readlinkSync(`/proc/${pid}/fd/${fd}`).endsWith(ending));
  } catch {
    return false;
  }
}
