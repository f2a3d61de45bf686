import { readAddress } from "../base/address.ts";
import { save, saved } from "../base/saved.ts";
import { Store } from "../base/store.ts";

export const token = new Store(saved("token"));

export function setToken(given: string) {
  save("token", given);
  token.set(given);
}

/** Moves a token out of the address, so that it is in no link that someone copies. */
export function takeToken() {
  const take = () => {
    if (!location.hash.startsWith("#token=")) return;
    const given = location.hash.slice("#token=".length);
    history.replaceState(null, "", "#/");
    readAddress();
    setToken(new URLSearchParams(`token=${given.replaceAll("+", "%2B").replaceAll("&", "%26")}`).get("token") ?? "");
  };
  take();
  addEventListener("hashchange", take);
  addEventListener("storage", () => token.set(saved("token")));
}
