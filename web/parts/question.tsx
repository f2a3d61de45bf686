// A confirmation that is open, wherever its asset is shown.
import { sentence } from "../base/format.ts";
import { useStore } from "../base/store.ts";
import { asking } from "../server/actions.ts";
import { activity } from "../server/live.ts";
import type { Confirmation } from "../server/types.ts";
import { ActionButton } from "./buttons.tsx";
import { Prose, When } from "./text.tsx";

export const summaryOf = ({ summary, impact }: Confirmation) => sentence(summary ?? `${impact.action} ${impact.asset}`);

export const QuestionText = ({ open }: { open: Confirmation }) => (
  <div class="problem">
    <p>
      <Prose text={summaryOf(open)} />
    </p>
    <p class="soft">
      Nothing happens unless a person confirms. The question expires <When time={open.expiresAt} />.
    </p>
  </div>
);

export const ReviewButton = ({ open }: { open: Confirmation }) => (
  <ActionButton onClick={() => asking.set(open.token ?? null)}>Review</ActionButton>
);

export const Questions = ({ asset }: { asset: string }) => (
  <>
    {useStore(activity)
      .confirmations.filter(({ impact }) => impact.asset === asset)
      .map((open, index) => (
        <div key={index} class="callout question ask" role="note">
          <QuestionText open={open} />
          <ReviewButton open={open} />
        </div>
      ))}
  </>
);
