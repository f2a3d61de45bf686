// What stands in for an answer, or a part of the page, until it has come.
import type { ComponentChildren, FunctionComponent } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Envelope } from "../server/types.ts";
import { Empty, Problems } from "./problem.tsx";

export const Loading = () => (
  <div class="loading" role="status" aria-label="Loading">
    <i />
    <i />
    <i />
  </div>
);

export function Loaded<T>({ answer, children }: { answer?: Envelope<T>; children: (data: T) => ComponentChildren }) {
  if (!answer) return <Loading />;
  return answer.ok ? children(answer.data) : <Problems of={answer.problems} />;
}

/** A component whose code is fetched when it is first shown. */
export function lazy<P extends object>(load: () => Promise<FunctionComponent<P>>): FunctionComponent<P> {
  let Component: FunctionComponent<P> | undefined;
  return (props) => {
    const [failed, setFailed] = useState<boolean>();
    useEffect(() => {
      load().then(
        (loaded) => {
          Component = loaded;
          setFailed(false);
        },
        () => setFailed(true),
      );
    }, []);
    if (Component) return <Component {...props} />;
    if (!failed) return <Loading />;
    return (
      <Empty title="This part of the page did not load">
        <button type="button" onClick={() => location.reload()}>
          Reload
        </button>
      </Empty>
    );
  };
}
