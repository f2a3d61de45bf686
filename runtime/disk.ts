// Files that grow for as long as a source goes on, and must stop before the disk is full.
import { closeSync, openSync, statfsSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { DISK_RESERVE_BYTES } from "./limits.ts";
import { diskProblem, NO_PLACE, Problem } from "./problem.ts";

const CHECK_EVERY_BYTES = 1 << 20;

/** A disk with little left can still take a small file. */
const LARGEST_RESERVE_SHARE = 0.1;

const mebibytes = (bytes: number) => `${Math.floor(bytes / 2 ** 20).toLocaleString("en-US")} MiB`;

export class GrowingFile {
  size = 0;
  private readonly fd: number;
  private checkedAt = 0;
  private reserve: number | undefined;

  /** `doing` completes "cannot …" in messages. */
  constructor(
    private readonly path: string,
    private readonly doing: string,
  ) {
    this.fd = this.onDisk(() => openSync(path, "w", 0o600));
  }

  /** Throws LIMIT_EXCEEDED unless so many more bytes leave the reserve free. */
  requireRoom(bytes: number): void {
    const { blocks, bavail, bsize } = this.onDisk(() => statfsSync(dirname(this.path)));
    if (blocks === 0) return; // some network file systems give no figures
    const free = bavail * bsize;
    this.reserve ??= Math.min(DISK_RESERVE_BYTES, free * LARGEST_RESERVE_SHARE);
    this.checkedAt = this.size;
    if (free - bytes >= this.reserve) return;
    const limit = `the disk's free space less a reserve of ${mebibytes(this.reserve)}`;
    throw new Problem("LIMIT_EXCEEDED", `cannot ${this.doing}: ${mebibytes(this.size + bytes)} is more than ${limit}`, {
      hint: "Check that the source comes to an end. If it is just large, free some space.",
      ...NO_PLACE,
    });
  }

  append(bytes: Uint8Array): void {
    if (this.size + bytes.length - this.checkedAt >= CHECK_EVERY_BYTES) this.requireRoom(bytes.length);
    this.onDisk(() => writeFileSync(this.fd, bytes));
    this.size += bytes.length;
  }

  close(): void {
    closeSync(this.fd);
  }

  private onDisk<T>(operation: () => T): T {
    try {
      return operation();
    } catch (cause) {
      throw diskProblem(cause, this.doing);
    }
  }
}
