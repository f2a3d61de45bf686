// What a case of the benchmark is.
import type { Measurement } from "./measure.ts";
import type { Project } from "./project.ts";

export interface Trial {
  croft: Pick<Measurement, "seconds" | "peakBytes">;
  floorSeconds?: number;
  /** Figures that the table has no column for. */
  remark?: string;
}

export interface Case {
  name: string;
  /** How many things the case handles at full scale. */
  size: number;
  /** What it does; N stands for the size. */
  work: string;
  /** Runs only when it is named. */
  onRequest?: boolean;
  /** Sets the project up, then gives a trial each time it is asked, or as many as it has. */
  trials(project: Project, size: number): AsyncGenerator<Trial>;
}
