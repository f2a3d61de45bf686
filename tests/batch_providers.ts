// Mocks of OpenAI's and Anthropic's batch APIs, by the life cycles that their manuals give. A job runs until `end` is
// called, and `fate(prompt)` then says what became of each request: "ok", "invalid" or "expired".
import { mockApi } from "./harness.ts";

const lines = (records) => new Response(records.map((record) => `${JSON.stringify(record)}\n`).join(""));

function provider(routes) {
  const mock = { jobs: [], uploads: [], down: false };
  mock.end = (fate = () => "ok") => {
    for (const job of mock.jobs) job.fates ??= job.requests.map(({ prompt }) => fate(prompt));
  };
  const api = mockApi((request) => {
    if (mock.down && request.method === "GET")
      return Response.json({ error: { message: "down" } }, { status: 503, headers: { "x-should-retry": "false" } });
    return routes(mock, request.path.split("/").slice(2), request.body);
  });
  return Object.assign(mock, { url: api.url });
}

function openaiResult({ custom_id }, fate) {
  if (fate === "expired")
    return { id: "r", custom_id, response: null, error: { code: "batch_expired", message: "too late" } };
  const answer = { choices: [{ message: { content: custom_id } }], usage: { prompt_tokens: 20, completion_tokens: 5 } };
  const response =
    fate === "ok"
      ? { status_code: 200, body: answer }
      : { status_code: 400, body: { error: { message: "bad prompt" } } };
  return { id: "r", custom_id, response, error: null };
}

export const openai = () =>
  provider(({ jobs, uploads }, [kind, id], body) => {
    if (kind === "files" && !id) {
      const records = body
        .split("\r\n")
        .flatMap((part) => (part.startsWith("{") ? part.split("\n").map(JSON.parse) : []));
      const requests = records.map(({ custom_id, body }) => ({ custom_id, prompt: body.messages[0].content }));
      return { object: "file", id: `in-${uploads.push(requests) - 1}` };
    }
    if (kind === "files") {
      const [file, job] = [id.split("-")[0], jobs[id.split("-")[1]]];
      const results = job.requests.map((request, i) => openaiResult(request, job.fates[i]));
      return lines(results.filter((_, i) => (job.fates[i] === "ok") === (file === "out")).reverse());
    }
    if (!id)
      return {
        object: "batch",
        id: `${jobs.push({ requests: uploads[body.input_file_id.slice(3)] }) - 1}`,
        status: "validating",
      };
    const { fates } = jobs[id];
    if (!fates) return { object: "batch", id, status: "in_progress" };
    return {
      object: "batch",
      id,
      status: fates.includes("expired") ? "expired" : "completed",
      output_file_id: fates.includes("ok") ? `out-${id}` : null,
      error_file_id: fates.some((fate) => fate !== "ok") ? `err-${id}` : null,
      usage: { input_tokens: 20 * fates.length, output_tokens: 5 * fates.length },
    };
  });

function anthropicResult({ custom_id }, fate) {
  const message = { content: [{ type: "text", text: custom_id }], usage: { input_tokens: 20, output_tokens: 5 } };
  const error = { type: "error", error: { type: "invalid_request_error", message: "bad prompt" } };
  const results = {
    ok: { type: "succeeded", message },
    invalid: { type: "errored", error },
    expired: { type: "expired" },
  };
  return { custom_id, result: results[fate] };
}

export const anthropic = () =>
  provider((mock, [, , id, results], body) => {
    if (!id) {
      const requests = body.requests.map(({ custom_id, params }) => ({
        custom_id,
        prompt: params.messages[0].content,
      }));
      return { type: "message_batch", id: `${mock.jobs.push({ requests }) - 1}`, processing_status: "in_progress" };
    }
    const { requests, fates } = mock.jobs[id];
    if (results) return lines(requests.map((request, i) => anthropicResult(request, fates[i])).reverse());
    const results_url = fates ? `${mock.url}/v1/messages/batches/${id}/results` : null;
    return { type: "message_batch", id, processing_status: fates ? "ended" : "in_progress", results_url };
  });
