import OpenAI from "openai";

const DIMENSIONS = 256;

export const VECTOR = `FLOAT[${DIMENSIONS}]`;
export const SECRETS = ["OPENAI_API_KEY", "OPENAI_BASE_URL"];

/** A vector for each text, in order, from one request. */
export async function embed(texts: unknown[], secret: (name: string) => string): Promise<number[][]> {
  const client = new OpenAI({ apiKey: secret("OPENAI_API_KEY"), baseURL: secret("OPENAI_BASE_URL") });
  const { data } = await client.embeddings.create({
    model: "text-embedding-3-small",
    input: texts.map(String),
    dimensions: DIMENSIONS,
    encoding_format: "float",
  });
  return data.toSorted((a, b) => a.index - b.index).map((item) => item.embedding);
}
