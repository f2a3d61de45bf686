// Counts, durations and times for people. Times arrive in the project's zone, and stay in it.

/** Without Intl, whose first use would delay the first view. */
const grouped = (number: string) => number.replace(/\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));

export const count = (n: number) => grouped(String(n));
export const countOf = (n: number, noun: string) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
export const sentence = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

export const clip = (text: string, length: number) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

/** As croft's messages have it: below ten cents, with two digits that count. */
export function dollars(n: number) {
  const digits = n > 0 && n < 0.1 ? Math.min(1 - Math.floor(Math.log10(n)), 9) : 2;
  return `$${grouped(n.toFixed(digits))}`;
}

/** It is 0% or 100% only when that is exactly so. */
export function percent(part: number, whole: number) {
  const share = part && (100 * part) / whole;
  if (share > 0 && share < 1) return "<1%";
  return share > 99 && share < 100 ? ">99%" : `${Math.round(share)}%`;
}

export function elapsed(ms: number) {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  const two = (n: number) => String(Math.floor(n) % 60).padStart(2, "0");
  const minutes = Math.floor(ms / 60_000);
  return minutes < 60 ? `${minutes}m ${two(ms / 1000)}s` : `${Math.floor(minutes / 60)}h ${two(minutes)}m`;
}

export const clockTime = (time: string) => time.slice(0, 19).replace("T", " ");

/** "5 min ago", "in 3 h". */
export function distance(time: string) {
  const ahead = Date.parse(time) - Date.now();
  const minutes = Math.abs(ahead) / 60_000;
  if (minutes < 1) return ahead > 5000 ? "in under 1 min" : "just now";
  const hours = Math.round(minutes / 60);
  const span =
    minutes < 59.5 ? `${Math.round(minutes)} min` : hours < 48 ? `${hours} h` : `${Math.round(hours / 24)} days`;
  return ahead > 0 ? `in ${span}` : `${span} ago`;
}
