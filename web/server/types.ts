// The shapes of the server's answers, as far as the page uses them.
import type { Column, Row, Rows } from "../base/values.ts";

interface CheckFailure {
  rule: string;
  count: number;
  samples: string[];
}

export interface Problem {
  severity: "error" | "warning" | "info";
  code: string;
  message: string;
  hint: string;
  asset?: string;
  file?: string;
  line?: number;
  column?: number;
  effect?: string;
  details?: { failures?: CheckFailure[]; limit?: number };
}

export interface Envelope<T> {
  ok: boolean;
  command: string;
  environment?: string;
  data: T;
  problems: Problem[];
  confirmation?: { token: string };
}

export interface Asset {
  asset: string;
  kind: string;
  engine?: string;
  /** Its rows are only in that engine. */
  remote?: boolean;
  status: "ok" | "failed" | "running" | "never_run" | "no_asset_file";
  rows: number | null;
  stale: boolean;
  lastSuccessAt: string | null;
  nextFiringAt: string | null;
  failedRows: number;
  file: string | null;
  failure: Problem | null;
  waitingFor: Problem | null;
  overdue: boolean;
  held: boolean;
  blockedBy: string[];
  reads: string[];
  readBy: string[];
  description: string | null;
  explanation: string;
}

export interface Overview {
  project: string;
  healthy: boolean;
  schedules: "on" | "off" | "paused";
  assets: Asset[];
}

export interface Spend {
  requests: number;
  tokens: number;
  dollars: number | null;
}

export interface Description {
  behavior: string | null;
  sample: Rows | null;
  key: string[];
  columns: (Column & { description?: string | null; from?: string[] | null })[];
  spend?: Record<"today" | "month" | "total", Spend> | null;
}

export interface ColumnProfile extends Column {
  nulls: number;
  distinct: number;
  min: unknown;
  max: unknown;
  bins?: number[];
  common?: { value: unknown; rows: number }[];
}

export interface Profile {
  rows: number;
  distinctExact: boolean;
  columns: ColumnProfile[];
}

export interface CheckResult {
  rule: string;
  blocking: boolean;
  holds: boolean | null;
  count?: number;
  sample?: Rows | null;
  error?: Problem;
}

export interface Changes {
  runId: string;
  at: string;
  added: number;
  updated: number;
  deleted: number;
  undo: string | null;
  columns: { name: string; changed: number }[];
  rows: { change: "added" | "updated" | "deleted"; before: Row | null; after: Row | null }[];
}

export interface Step {
  asset: string;
  runId: string;
  status: "ok" | "failed" | "skipped";
  reason: string | null;
  rows: Record<"in" | "added" | "updated" | "deleted" | "total", number>;
  durationMs: number;
  finishedAt: string;
  requests?: number;
  replayed?: number;
  tokens?: { input: number; output: number };
  dollars?: number;
  preview?: boolean;
  problems: Problem[];
}

/** `exit` and `durationMs` are missing while it goes on, and if it was killed. */
export interface RunHead {
  runId: string;
  command: string;
  startedAt: string;
  durationMs?: number;
  exit?: number;
}

export interface RunSummary extends RunHead {
  counts: Record<Step["status"], number>;
  assets: string[];
}

export interface LiveStep {
  asset: string;
  status: "running" | "waiting";
  rowsIn: number;
  expected: number;
  splitsDone: number;
  splits: number;
  requests: number;
  durationMs: number;
}

export interface LiveRun extends RunHead {
  pid: number;
  preview: boolean;
  left: number;
  stopping: boolean;
  steps: LiveStep[];
}

export interface Confirmation {
  token?: string;
  command: string | null;
  summary: string | null;
  expiresAt: string;
  impact: { asset: string; action: string } & Record<string, unknown>;
}

export interface Activity {
  canAct: boolean;
  version: string;
  runs: LiveRun[];
  confirmations: Confirmation[];
}

/** What the routes for actions give until the command has ended. */
export interface Running {
  running: true;
  action: string;
  pid: number;
}

export interface Lineage {
  column: string;
  sources: string[];
  columns: string[];
  filters: string[];
  publishes: string[];
  unknown: string[];
}

export interface QueryResult extends Rows {
  tookMs: number;
}
