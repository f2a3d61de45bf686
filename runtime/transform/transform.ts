// The job of running a transform.
import type { Context, RowsTransform } from "../croft.d.ts";
import { type EachCode, runEach } from "./each.ts";
import type { TransformJob } from "./job.ts";
import { runLoop } from "./loop.ts";

export function run(job: TransformJob, options: RowsTransform | EachCode, context: Context): Promise<void> {
  return options.each ? runEach(job, options as EachCode, context) : runLoop(job, options as RowsTransform, context);
}
