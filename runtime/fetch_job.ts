/** What every fetch is told: see src/run/ingest/fetch.h. */
export interface FetchJob {
  spool: string;
  /** As text, so that no digit of a number is lost on the way. */
  since?: string;
  quoted: boolean;
  /** The most rows that a preview takes. */
  limit?: number;
  /** The state of the checkpoint at which it goes on, as JSON. */
  resume?: string;
  merges: boolean;
  /** False in a preview, and when reconciling. */
  checkpoints: boolean;
}
