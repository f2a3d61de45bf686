// Notices an ingest that pages for ever. A page is some requests, and all that the code yields before its next one.
import { Problem } from "../problem.ts";
import { shownUrl } from "./excerpt.ts";
import type { Reply } from "./reply.ts";

const MOST_REPEATS = 100;

/** Code that polls may yield each empty answer, so those get more time to turn into rows. */
const MOST_EMPTY_REPEATS = 1000;

/** Links may also lead round several pages. */
const LONGEST_CYCLE = 16;

/** A page is known by its first rows and their number, so a long one costs no more than a short one. */
const HASHED_ROWS = 1000;

const HOLDS_RECORDS = /\[\s*\{/;

interface Page {
  url: string;
  lastRequest: string;
  hash: bigint;
  rows: number;
  yielded: boolean;
}

export class PagingGuard {
  private page: Page | undefined;

  /** The latest pages, newest first. */
  private readonly recent: Page[] = [];

  /** At index i: how many pages running were the same as the one i + 1 before them. */
  private readonly matches: number[] = Array(LONGEST_CYCLE).fill(0);
  private loop: Problem | undefined;

  /** The last page that named itself as the next, and how often it has come. */
  private selfLinked = { hash: 0n, count: 0 };

  /** `request` is the same for requests that are the same. */
  requested(url: string, request: string): void {
    if (this.page?.yielded) this.finish(this.page);
    this.page ??= { url, lastRequest: "", hash: 0n, rows: 0, yielded: false };
    if (request === this.page.lastRequest) return; // another try, or a poll
    this.page.lastRequest = request;
    this.page.hash = Bun.hash.wyhash(request, this.page.hash);
  }

  /**
   * Such a page is known by its bytes, so it is caught also where the code gathers its rows, stamps them, or asks for
   * each one's details. Without records in it, it is how a feed is polled.
   */
  linkedToItself({ url, body }: Reply): void {
    if (!HOLDS_RECORDS.test(body.toString("latin1"))) return;
    const hash = Bun.hash.wyhash(body, Bun.hash.wyhash(url));
    if (hash !== this.selfLinked.hash) this.selfLinked = { hash, count: 0 };
    if (++this.selfLinked.count <= MOST_REPEATS) return;
    const message = `${shownUrl(url)} has given the same page, with itself as the next, ${MOST_REPEATS} times running`;
    throw new Problem("PAGING_LOOP", message, { details: { url: shownUrl(url), repeats: MOST_REPEATS } });
  }

  /** Takes the spool's lines for one yield. Throws PAGING_LOOP once the pages before it have come too often. */
  yielded(lines: string[]): void {
    const { page, loop } = this;
    if (loop) throw loop;
    if (!page) return;
    for (let i = 0; i < lines.length && page.rows + i < HASHED_ROWS; i++)
      page.hash = Bun.hash.wyhash(lines[i], page.hash);
    page.rows += lines.length;
    page.yielded = true;
  }

  private finish(page: Page): void {
    for (const [i, earlier] of this.recent.entries()) {
      this.matches[i] = earlier.hash === page.hash && earlier.rows === page.rows ? this.matches[i] + 1 : 0;
      const repeats = page.rows > 0 ? MOST_REPEATS : MOST_EMPTY_REPEATS;
      if (this.matches[i] >= (repeats - 1) * (i + 1)) this.loop ??= loopProblem(page, i + 1, repeats);
    }
    if (this.recent.unshift(page) > LONGEST_CYCLE) this.recent.pop();
    this.page = undefined;
  }
}

function loopProblem(page: Page, length: number, repeats: number): Problem {
  const url = shownUrl(page.url);
  const what = length > 1 ? `${length} pages, one of them from` : `${page.rows ? "page" : "empty page"} from`;
  return new Problem("PAGING_LOOP", `the code has yielded the same ${what} ${url} ${repeats} times running`, {
    details: { url, repeats },
  });
}
