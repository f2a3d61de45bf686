// One step's life in the worker: load the asset, run it, and say once how it ended.
import type { Context } from "./croft.d.ts";
import { type Kind, loadDefinition } from "./definition.ts";
import * as ingest from "./ingest.ts";
import { replaceFetch } from "./net/fetch.ts";
import { nativeFetch, openGateway, requestsSettled } from "./net/gateway.ts";
import { http } from "./net/http.ts";
import type { ReplayOptions } from "./net/replay.ts";
import type { Limits } from "./net/throttle.ts";
import { startReplay, stopReplay } from "./net/work.ts";
import { Problem, type ProblemJson, placeIn, toProblem, traceOf } from "./problem.ts";
import { extendTimeout, listen, progress, send } from "./protocol.ts";
import { type SecretForms, secret, setSecrets } from "./secrets.ts";
import { abort, signal, stop, stopReason } from "./stop.ts";
import { watchForStrays } from "./strays.ts";
import { explainRefusals, relayedFetch } from "./testing/relay.ts";
import * as transform from "./transform/transform.ts";
import { variables } from "./variables.ts";

export interface StepJob {
  job: Kind;
  file: string;
  preview: boolean;
  asset: string;
  runId: string;
  vars?: Record<string, unknown>;
  secrets: SecretForms;
  limits: Limits;
  /** In a test: where every request goes. */
  relay?: string;
  /** For a transform. */
  replay?: ReplayOptions;
  /** What the step passed to host_start. */
  step: unknown;
}

interface Runner {
  run(job: never, options: never, context: Context): Promise<void>;
}

/** Answers on their way are paid for, so a step that is over waits this long to save them. */
const LAST_ANSWERS_MS = 30_000;

/** Less than the time that croft allows before it kills the worker. */
const ABORT_GRACE_MS = 400;

const exit = process.exit;
let ending = false;
let reported = false;

function report(problem: ProblemJson | undefined): void {
  if (reported) return;
  reported = true;
  send(problem ? { type: "failed", problem } : { type: "done" });
}

function leave(problem: ProblemJson | undefined): void {
  stopReplay();
  report(problem);
  exit(0);
}

async function end(failure?: { thrown: unknown }): Promise<void> {
  if (ending) return;
  ending = true;
  const own = stopReason();
  const problem = own ? toProblem(own) : failure && toProblem(failure.thrown);
  if (!own && failure?.thrown instanceof Error && !(failure.thrown instanceof Problem))
    console.error(traceOf(failure.thrown));

  stop(new Problem("ASSET_CODE_ERROR", "the step is over"));
  extendTimeout(LAST_ANSWERS_MS);
  await Promise.race([requestsSettled(), Bun.sleep(LAST_ANSWERS_MS)]);
  leave(problem);
}

function watchForEndings(): void {
  process.on("exit", (status) =>
    report({
      code: "ASSET_CODE_ERROR",
      message: `the code called process.exit(${status}) before it had finished`,
      hint: "Return to end the step well, or call fail(code, message).",
      ...placeIn(new Error().stack),
    }),
  );
  listen<{ problem: ProblemJson }>("stop", ({ problem }) => {
    setTimeout(leave, ABORT_GRACE_MS, problem);
    abort(new Problem(problem.code, problem.message));
  });
}

async function runnerOf({ job, step }: StepJob): Promise<Runner> {
  if ((step as { kind?: string } | null)?.kind === "objects") return import("./s3/objects.ts");
  if (job === "publish") return import("./database/publish.ts");
  return job === "ingest" ? ingest : transform;
}

export async function runStep(start: StepJob): Promise<void> {
  watchForEndings();
  watchForStrays(start.replay?.expected ?? false, (thrown) => void end({ thrown }));
  try {
    setSecrets(start.secrets);
    if (start.replay) startReplay(start.replay, start.preview);
    openGateway(start.limits, start.relay ? relayedFetch(start.relay) : nativeFetch);
    replaceFetch();
    if (start.relay) await explainRefusals();
    const runner = await runnerOf(start);
    const { options } = await loadDefinition(start.file);
    progress();
    const { preview, asset, runId } = start;
    const context = { http, secret, log: console.log, signal, preview, asset, runId, vars: variables(start.vars) };
    await runner.run(start.step as never, options as never, context);
    await end();
  } catch (thrown) {
    await end({ thrown });
  }
}
