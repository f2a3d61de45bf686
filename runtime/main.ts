// The worker's entry. Croft's first message names the job: to describe assets, to run one's code for a step, to
// deliver an alert, to look at a database's table, to speak to an engine, or to draft a test.
import type { AlertJob } from "./alert.ts";
import type { CatalogJob } from "./database/open.ts";
import type { DescribeJob } from "./describe/describe.ts";
import type { EngineJob } from "./engine/job.ts";
import { listen, serve } from "./protocol.ts";
import { runStep, type StepJob } from "./step.ts";
import type { DraftJob } from "./testing/draft.ts";

// The user's own frame lies under those of an SDK.
Error.stackTraceLimit = 50;

let onHangUp = async () => {};

listen<AlertJob | CatalogJob | DescribeJob | DraftJob | EngineJob | StepJob>("start", async (start) => {
  if (start.job === "describe") await (await import("./describe/describe.ts")).describeAll(start);
  else if (start.job === "alert") await (await import("./alert.ts")).deliverAlert(start);
  else if (start.job === "catalog") await (await import("./database/open.ts")).describeTable(start);
  else if (start.job === "draft") await (await import("./testing/draft.ts")).draftTest(start);
  else if (start.job === "engine") onHangUp = (await import("./engine/job.ts")).serveEngine(start);
  else await runStep(start);
});

const exit = process.exit;
void serve()
  .then(() => onHangUp())
  .then(() => exit(1));
