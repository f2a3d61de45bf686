// Delivers an alert, and tells croft whether it was taken. No refusal quotes the URL, which is a credential.
import { send } from "./protocol.ts";

export interface AlertJob {
  job: "alert";
  /** Null for the desktop. */
  url: string | null;
  id: string;
  body: { text: string; ok: boolean };
  timeoutMs: number;
}

async function post(url: string, { id, body, timeoutMs }: AlertJob): Promise<string | undefined> {
  if (!/^https?:$/.test(URL.parse(url)?.protocol ?? "")) return "the webhook is not an http(s) URL";
  try {
    const { ok, status } = await fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json", "idempotency-key": id },
      body: JSON.stringify(body),
      // A redirect would turn it into a GET, which a login page answers with 200.
      redirect: "manual",
      signal: AbortSignal.timeout(timeoutMs),
    });
    return ok ? undefined : `the webhook answered ${status}`;
  } catch (thrown) {
    const { name, code } = thrown as NodeJS.ErrnoException;
    return `the webhook ${name === "TimeoutError" ? "timed out" : `could not be reached (${code ?? name})`}`;
  }
}

async function show({ body, timeoutMs }: AlertJob): Promise<string | undefined> {
  const program = Bun.which("notify-send");
  if (!program) return "notify-send is not installed";
  // It reads backslashes as escapes.
  const text = body.text.replaceAll("\\", "\\\\").replaceAll("\0", "");
  const child = Bun.spawn([program, `--urgency=${body.ok ? "normal" : "critical"}`, "--", "croft", text], {
    env: { DBUS_SESSION_BUS_ADDRESS: `unix:path=/run/user/${process.getuid?.()}/bus`, ...process.env },
    stderr: "pipe",
    timeout: timeoutMs,
  });
  if ((await child.exited) === 0) return undefined;
  return `notify-send failed: ${(await child.stderr.text()).trim().split("\n")[0] || "it gave no reason"}`;
}

export async function deliverAlert(job: AlertJob): Promise<void> {
  send({ type: "done", refusal: await (job.url === null ? show(job) : post(job.url, job)) });
}
