// What waits for a person, has failed, is overdue or is held: each with its cause and its fix.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { assetLink } from "../../base/address.ts";
import { count, countOf } from "../../base/format.ts";
import { useStore } from "../../base/store.ts";
import { ActionButton } from "../../parts/buttons.tsx";
import { ProblemText } from "../../parts/problem.tsx";
import { QuestionText, ReviewButton } from "../../parts/question.tsx";
import { Badge, FAILED, type State, WAITING } from "../../parts/state.tsx";
import { run } from "../../server/actions.ts";
import { activity } from "../../server/live.ts";
import type { Asset, Confirmation, Problem } from "../../server/types.ts";

const SHOWN = 6;
const ORDER = ["waiting", "failed", "overdue", "held", "failed rows", "warning"];

interface Concern extends State {
  asset?: string;
  text: ComponentChildren;
  actions?: ComponentChildren;
}

const ofConfirmation = (open: Confirmation): Concern => ({
  ...WAITING,
  asset: open.impact.asset,
  text: <QuestionText open={open} />,
  actions: <ReviewButton open={open} />,
});

function ofProblem(problem: Problem, state: State, asset?: Asset): Concern {
  const actions = asset?.file && (
    <>
      {state.word === "failed" && (
        <a class="button" href={assetLink(asset.asset, "log")}>
          Log
        </a>
      )}
      <ActionButton onClick={() => run([asset.asset])}>Run</ActionButton>
    </>
  );
  return { ...state, asset: asset?.asset, text: <ProblemText problem={problem} />, actions };
}

const ofFailedRows = ({ asset, failedRows }: Asset): Concern => ({
  word: "failed rows",
  tone: "warn",
  asset,
  text: (
    <div class="problem">
      <p>Its code failed for {countOf(failedRows, "input row")}</p>
      <p class="soft">The other rows were written. See why these failed, mend the cause, and run it again.</p>
    </div>
  ),
  actions: (
    <a class="button" href={assetLink(asset, "calls")}>
      See the rows
    </a>
  ),
});

export function useConcerns(assets: Asset[], problems: Problem[]) {
  const { confirmations } = useStore(activity);
  const concerns = confirmations
    .toSorted((a, b) => Date.parse(a.expiresAt) - Date.parse(b.expiresAt))
    .map(ofConfirmation);
  const byName = new Map(assets.map((asset) => [asset.asset, asset]));
  for (const asset of assets) {
    const isAsked = confirmations.some(({ impact }) => impact.asset === asset.asset);
    if (asset.waitingFor && !isAsked) concerns.push(ofProblem(asset.waitingFor, WAITING, asset));
    if (asset.failure && asset.failure.code !== asset.waitingFor?.code)
      concerns.push(ofProblem(asset.failure, FAILED, asset));
    if (asset.failedRows) concerns.push(ofFailedRows(asset));
  }
  for (const problem of problems) {
    const asset = byName.get(problem.asset ?? "");
    if (problem.severity === "info" || [asset?.failure?.code, asset?.waitingFor?.code].includes(problem.code)) continue;
    const word = problem.code === "OVERDUE" ? "overdue" : problem.code === "SCHEDULE_HELD" ? "held" : "warning";
    concerns.push(ofProblem(problem, { word, tone: "warn" }, asset));
  }
  return concerns.sort((a, b) => ORDER.indexOf(a.word) - ORDER.indexOf(b.word));
}

export function Attention({ concerns }: { concerns: Concern[] }) {
  const [all, showAll] = useState(false);
  return (
    <ul class="card attention" aria-label="Needs attention">
      {(all ? concerns : concerns.slice(0, SHOWN)).map(({ asset, word, tone, text, actions }, index) => (
        <li key={index}>
          <div class="subject">
            {asset ? <a href={assetLink(asset)}>{asset}</a> : <b>Project</b>}
            <Badge word={word} tone={tone} />
          </div>
          {text}
          <div class="row">{actions}</div>
        </li>
      ))}
      {!all && concerns.length > SHOWN && (
        <li>
          <button type="button" onClick={() => showAll(true)}>
            Show {count(concerns.length - SHOWN)} more
          </button>
        </li>
      )}
    </ul>
  );
}
