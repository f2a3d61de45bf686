// Small pieces of text that several views show.
import { assetLink } from "../base/address.ts";
import { clockTime, count, distance } from "../base/format.ts";
import { valueText } from "../base/values.ts";
import { overview } from "../server/live.ts";

/** A message of croft's, with what it quotes set as code. */
export const Prose = ({ text }: { text: string }) => (
  <>{text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code>{part}</code> : part))}</>
);

export const None = () => <span class="faint">–</span>;

export function When({ time }: { time: string | null }) {
  if (!time) return <None />;
  return (
    <time dateTime={time} title={clockTime(time)}>
      {distance(time)}
    </time>
  );
}

/** A firing is only shown as a time if it will happen. */
export function NextFiring({ time }: { time: string | null }) {
  const schedules = overview.value?.data.schedules;
  return time && schedules !== "on" ? (
    <span title={`Schedules are ${schedules}`}>{schedules}</span>
  ) : (
    <When time={time} />
  );
}

export const Value = ({ of }: { of: unknown }) =>
  of === null || of === undefined ? <span class="null">NULL</span> : valueText(of);

export function AssetLinks({ names, to = assetLink }: { names: string[]; to?: (name: string) => string }) {
  if (!names.length) return <None />;
  return (
    <span class="chips">
      {names.map((name) => (
        <a key={name} href={to(name)}>
          {name}
        </a>
      ))}
    </span>
  );
}

/** "+12 ~3 −1". */
export function Counts({ added, updated, deleted }: { added: number; updated: number; deleted: number }) {
  if (!added && !updated && !deleted) return <span class="faint">no change</span>;
  const part = (rows: number, tone: string, sign: string, title: string) =>
    rows > 0 && (
      <span class={tone} title={title}>
        {sign + count(rows)}
      </span>
    );
  return (
    <span class="counts">
      {part(added, "good", "+", "added")}
      {part(updated, "warn", "~", "updated")}
      {part(deleted, "bad", "−", "deleted")}
    </span>
  );
}
