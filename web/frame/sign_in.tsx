import { Empty } from "../parts/problem.tsx";
import { setToken, token } from "../server/token.ts";

export function SignIn() {
  function onSubmit(event: Event) {
    event.preventDefault();
    setToken(String(new FormData(event.currentTarget as HTMLFormElement).get("token")).trim());
  }
  return (
    <Empty title={token.value ? "The server does not know this token" : "This page needs a token"}>
      <p>
        Run <code>croft ui</code> in the project, which opens the page with one. A server makes a new token each time it
        starts.
      </p>
      <form class="row" onSubmit={onSubmit}>
        <input name="token" type="password" aria-label="Token" placeholder="Or paste a token" autocomplete="off" />
        <button type="submit">Open</button>
      </form>
    </Empty>
  );
}
