import type { ComponentChildren } from "preact";
import { count, dollars, sentence } from "../base/format.ts";
import { useStore } from "../base/store.ts";
import { ActionButton } from "../parts/buttons.tsx";
import { Dialog } from "../parts/dialog.tsx";
import { summaryOf } from "../parts/question.tsx";
import { None, Prose, When } from "../parts/text.tsx";
import { asking, confirm, decline } from "../server/actions.ts";
import { activity } from "../server/live.ts";

const inWords = (field: string) => field.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);

/** It goes by shape and not by name, so that no part of an impact can be left out. */
function show(field: string, value: unknown): ComponentChildren {
  if (typeof value === "number") return /dollars/i.test(field) ? dollars(value) : count(value);
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (value === null) return "not known";
  if (Array.isArray(value))
    return value.length ? value.map((item, at) => <div key={at}>{show(field, item)}</div>) : <None />;
  if (typeof value !== "object") return String(value);
  return Object.entries(value).map(([name, part]) => (
    <span key={name} class="part">
      <span class="soft">{inWords(name)}</span> {show(name, part)}
    </span>
  ));
}

export function ConfirmationDialog() {
  const token = useStore(asking);
  const open = useStore(activity).confirmations.find((other) => other.token === token);
  if (!token || !open) return null;
  const answer = (send: (token: string) => void) => () => {
    asking.set(null);
    send(token);
  };
  const { fingerprint: _, ...impact } = open.impact;
  return (
    <Dialog label="Confirmation" class="confirmation" onClose={() => asking.set(null)}>
      <h2>Go ahead with this?</h2>
      <p>
        <Prose text={summaryOf(open)} />
      </p>
      <dl class="facts">
        {Object.entries({ ...impact, ...(open.command && { askedBy: `croft ${open.command}` }) }).map(
          ([field, value]) => (
            <div key={field}>
              <dt>{sentence(inWords(field))}</dt>
              <dd>{show(field, value)}</dd>
            </div>
          ),
        )}
      </dl>
      <div class="row">
        <span class="grow soft">
          Expires <When time={open.expiresAt} />
        </span>
        <ActionButton onClick={answer(decline)}>Decline</ActionButton>
        <ActionButton class="primary" onClick={answer(confirm)}>
          Confirm
        </ActionButton>
      </div>
    </Dialog>
  );
}
