import { mockApi, Project } from "./harness.ts";

/** `items`, and `labels`, which pays one request for each of them. `answer(id)` gives the label. */
export function paidProject(count, answer = (id) => `label ${id}`, config = {}) {
  const project = new Project(config);
  const api = mockApi(async ({ body }) => ({ label: await answer(body.id) }));
  project.items(count);
  project.transform(
    "labels",
    `inputs: ["items"], key: "id", incremental: true,
    async *rows({ newRows, http }) {
      for await (const { id } of newRows("items")) yield { id, ...(await http.post("${api.url}", { id })).json() };
    }`,
  );
  return { project, api };
}

/** Runs a command that must ask, and confirms it. */
export async function confirmed(project, args) {
  return project.croft(["confirm", (await project.croft(args, 5)).token]);
}

export const PER_ROW = 'inputs: ["items"], key: "id", incremental: true';

export const SDKS = 'import OpenAI from "openai"; import Anthropic from "@anthropic-ai/sdk";';

export const sentIds = (api) => api.requests.splice(0).map(({ body }) => body.id);
