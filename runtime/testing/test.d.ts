// The module "@zabaca/croft/test".

/** A request that the asset has made. */
export interface TestRequest {
  readonly method: string;
  readonly url: string;
  readonly headers: Headers;
  /** Parsed if it is JSON, and otherwise its text. */
  // biome-ignore lint/suspicious/noExplicitAny: as JSON.parse, the caller says what it is
  readonly body: any;
  // biome-ignore lint/suspicious/noExplicitAny: as above
  json(): any;
  text(): string;
}

export interface BuildOptions {
  /** Rows by input. A column that they lack is NULL, and an input that is left out has no rows. */
  inputs?: Record<string, readonly object[]>;
  /** Gives a Response, or a value to send as JSON. Without an answer, the build fails. */
  http?: (request: TestRequest) => unknown;
  /** What secret() gives. A secret that is not listed here is a placeholder. */
  secrets?: Record<string, string>;
}

/** The rows that the asset makes of these inputs, by its key if it has one. A failure has a `code`. */
export function build<Row = Record<string, unknown>>(asset: string, options?: BuildOptions): Promise<Row[]>;
