// ctx.fresh(): requests that are neither replayed nor saved.
import { AsyncLocalStorage } from "node:async_hooks";

const inside = new AsyncLocalStorage<true>();

export const fresh = <T>(call: () => T): T => inside.run(true, call);

export const isFresh = (): boolean => inside.getStore() === true;
