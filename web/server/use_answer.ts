import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Params } from "../base/address.ts";
import { useStore } from "../base/store.ts";
import { connection, get } from "./client.ts";
import { settled } from "./live.ts";
import type { Envelope } from "./types.ts";

/**
 * The answer to a request, or undefined until it has come. A new `key` is another request, and an empty one is none.
 * A new `refresh` asks the same again, after any request in flight, and keeps the old answer meanwhile.
 */
export function useRequest<T>(key: string, ask: (signal: AbortSignal) => Promise<Envelope<T>>, refresh: unknown) {
  const [answer, setAnswer] = useState<{ key: string; envelope: Envelope<T> }>();
  const latest = useRef(ask);
  latest.current = ask;
  const request = useMemo(() => ({ key, control: new AbortController(), busy: false, wanted: false }), [key]);
  const isOpen = useStore(connection) === "open";

  useEffect(() => () => request.control.abort(), [request]);
  useEffect(() => {
    request.wanted = true;
    if (request.busy || !request.key || !isOpen) return;
    request.busy = true;
    const { signal } = request.control;
    void (async () => {
      while (request.wanted && !signal.aborted) {
        request.wanted = false;
        const envelope = await latest.current(signal);
        if (!signal.aborted && connection.value === "open") setAnswer({ key: request.key, envelope });
      }
      request.busy = false;
    })();
  }, [request, refresh, isOpen]);
  return answer?.key === key ? answer.envelope : undefined;
}

/** That of one of the page's routes; with null, of none. It is asked again when the project has changed. */
export function useAnswer<T>(route: string | null, params: Params = {}, refresh: unknown = "") {
  const version = `${useStore(settled)} ${refresh}`;
  return useRequest(
    route ? JSON.stringify([route, params]) : "",
    (signal) => get<T>(route ?? "", params, signal),
    version,
  );
}
