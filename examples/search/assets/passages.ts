import { transform } from "@zabaca/croft";

export default transform({
  description: "Each page cut into paragraphs, without its headings",
  inputs: ["pages"],
  key: ["path", "number"],
  incremental: true,
  prune: true,

  each: (page) =>
    String(page.text)
      .split(/\n\s*\n/)
      .map((paragraph) => paragraph.trim())
      .filter((text) => text && !text.startsWith("#"))
      .map((text, i) => ({ path: page.path, number: i + 1, text })),
});
