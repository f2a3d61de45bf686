// A mock that writes its own bytes, for responses that no well-behaved server would send.
import { createServer } from "node:net";
import { onEnd } from "./harness.ts";

/** `answer(socket, path)` is called once for each connection. */
export async function rawApi(answer) {
  const api = { paths: [], url: "" };
  const server = createServer((socket) => {
    onEnd(() => void socket.destroy());
    socket.on("error", () => {});
    socket.once("data", (request) => {
      api.paths.push(request.toString().split(" ")[1]);
      answer(socket, api.paths.at(-1));
    });
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onEnd(() => void server.close());
  api.url = `http://127.0.0.1:${server.address().port}`;
  return api;
}
