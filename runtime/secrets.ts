// The secrets that the asset declares. Croft redacts all that leaves the worker; what is here serves text that
// is cut short before it leaves, and responses, which the worker stores itself.
import { Problem } from "./problem.ts";

/** Each name's value, followed by its encoded forms. */
export type SecretForms = Record<string, string[]>;

/** Where a secret was cut out of some bytes: the offset in what is left, its name, and the index of its form. */
type Cut = [offset: number, name: string, form: number];

const SHORTEST_FORM = 4;

let declared = new Map<string, string[]>();

/** The names that are in process.env only because they are declared. */
const added: string[] = [];

/** Forms are matched as Latin-1, in which one character is one byte. */
const sources = new Map<string, [name: string, form: number]>();
let pattern: RegExp | undefined;

/** Matches a declared value that stands as a word. */
let words: RegExp | undefined;

/** Makes these the secrets that code can read, also in process.env, where SDKs look. Earlier ones stay redacted. */
export function setSecrets(forms: SecretForms): void {
  for (const name of added.splice(0)) delete process.env[name];
  declared = new Map(Object.entries(forms));
  for (const [name, list] of declared) {
    if (!process.env[name]) added.push(name);
    process.env[name] = list[0];
    for (const [index, form] of list.entries())
      if (form.length >= SHORTEST_FORM) sources.set(Buffer.from(form).toString("latin1"), [name, index]);
  }
  const longestFirst = [...sources.keys()].sort((a, b) => b.length - a.length);
  pattern = sources.size ? new RegExp(longestFirst.map((form) => RegExp.escape(form)).join("|"), "g") : undefined;
  // A header loses the white space around its value.
  const values = [...declared.values()].map(([value]) => RegExp.escape(value.trim())).filter(Boolean);
  words = values.length ? new RegExp(`(?<!\\w)(?:${values.join("|")})(?!\\w)`) : undefined;
}

/** Whether the asset declares this name, and redact() knows its value. */
export const isSecret = (name: string): boolean => (declared.get(name)?.[0].length ?? 0) >= SHORTEST_FORM;

export function secret(name: string): string {
  const value = declared.get(name)?.[0];
  if (value !== undefined) return value;
  throw new Problem("SECRET_MISSING", `the secret ${name} is not listed in the asset's \`secrets\``, {
    hint: `Add it to the options: secrets: [${JSON.stringify(name)}].`,
    suggest: { word: String(name), candidates: [...declared.keys()] },
  });
}

export function redact(text: string): string {
  if (!pattern) return text;
  return Buffer.from(Buffer.from(text).toString("latin1").replace(pattern, "[redacted]"), "latin1").toString();
}

/** Whether a header's value or a URL has a declared secret in it. A very short one counts only as a word. */
export function holdsSecret(text: string): boolean {
  if (!words) return false;
  const asBase64 = text.replaceAll("-", "+").replaceAll("_", "/");
  return words.test(text) || redact(text) !== text || redact(asBase64) !== asBase64;
}

export function cutSecrets(bytes: Buffer): { rest: Buffer; cuts: Cut[] } {
  const cuts: Cut[] = [];
  if (!pattern) return { rest: bytes, cuts };
  let removed = 0;
  const rest = bytes.toString("latin1").replace(pattern, (form: string, offset: number) => {
    cuts.push([offset - removed, ...(sources.get(form) as [string, number])]);
    removed += form.length;
    return "";
  });
  return { rest: cuts.length ? Buffer.from(rest, "latin1") : bytes, cuts };
}

/** Undoes cutSecrets with the values that the secrets have now. */
export function restoreSecrets(rest: Uint8Array, cuts: Cut[]): Buffer {
  const parts: Uint8Array[] = [];
  let copied = 0;
  for (const [offset, name, form] of cuts) {
    parts.push(rest.subarray(copied, offset), Buffer.from(declared.get(name)?.[form] ?? ""));
    copied = offset;
  }
  return Buffer.concat([...parts, rest.subarray(copied)]);
}
