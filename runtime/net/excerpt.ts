// What a message may show of a URL or of a server's words.
import { redact } from "../secrets.ts";

const EXCERPT_LENGTH = 300;

/** Redacted before it is cut, since half a secret would not be recognised. */
export function excerpt(text: string): string {
  const line = redact(text).replace(/\s+/g, " ").trim();
  return line.length > EXCERPT_LENGTH ? `${line.slice(0, EXCERPT_LENGTH)}…` : line;
}

/** Without a password. */
export const shownUrl = (url: string): string => excerpt(url.replace(/^(\w+:\/\/)[^/?#]*@/, "$1"));
