// One page: revenue by product, for the region in the address.
import { createServer } from "node:http";
import { query, ReadError } from "@zabaca/croft/read";

const options = { project: process.env.CROFT_PROJECT ?? "data", timeoutMs: 10_000 };

const html = (value) => String(value).replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
const link = ({ region }) => `<a href="?region=${encodeURIComponent(region)}">${html(region)}</a>`;
const line = ({ product, revenue }) => `<tr><td>${html(product)}<td align="right">${html(revenue)}`;

async function page(region) {
  const [regions, products] = await Promise.all([
    query("SELECT DISTINCT region FROM example_sales ORDER BY region", [], options),
    query(
      `SELECT product, sum(amount)::DECIMAL(18,2) AS revenue FROM example_sales
       WHERE region = coalesce($1, region) GROUP BY product ORDER BY revenue DESC`,
      [region],
      options,
    ),
  ]);
  return `<!doctype html><title>Revenue</title><h1>Revenue: ${html(region ?? "all regions")}</h1>
    <nav><a href="/">all</a> ${regions.map(link).join(" ")}</nav><table>${products.map(line).join("")}</table>`;
}

const server = createServer(async (request, response) => {
  try {
    const body = await page(new URLSearchParams(request.url.split("?")[1]).get("region"));
    response.writeHead(200, { "Content-Type": "text/html; charset=utf-8" }).end(body);
  } catch (error) {
    console.error(error instanceof ReadError ? error.message : error);
    response.writeHead(503).end("The figures cannot be read just now.");
  }
});
server.listen(process.env.PORT ?? 3000, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
