// All that chooses a view is in the address's fragment: #/assets/orders/data?sort=id.
import { Store } from "./store.ts";

export type Params = Record<string, string | null | undefined>;

export interface Address {
  path: string[];
  params: Params;
}

function decode(part: string) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

function read(): Address {
  const [path = "", ...search] = location.hash.replace(/^#\/?/, "").split("?");
  return {
    path: path.split("/").filter(Boolean).map(decode),
    params: Object.fromEntries(new URLSearchParams(search.join("?"))),
  };
}

export const address = new Store(read());
export const readAddress = () => address.set(read());
addEventListener("hashchange", readAddress);

/** "?a=1", or "" if every value is empty. */
export function searchOf(params: Params) {
  const given = Object.entries(params).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

export const link = (path: string[], params: Params = {}) =>
  `#/${path.map(encodeURIComponent).join("/")}${searchOf(params)}`;

export const assetLink = (name: string, tab?: string, params?: Params) =>
  link(tab ? ["assets", name, tab] : ["assets", name], params);

export const focusLink = (asset: string) => link(["graph"], { focus: asset, select: asset });

/** The present view, with these parameters changed. */
export const linkWith = (params: Params) => link(address.value.path, { ...address.value.params, ...params });

export function go(to: string) {
  if (to !== location.hash) history.pushState(null, "", to);
  readAddress();
}

/** Changes parameters without a new entry in the history, as while typing. */
export function amend(params: Params) {
  history.replaceState(null, "", linkWith(params));
  readAddress();
}
