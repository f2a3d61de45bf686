import type { Params } from "../../base/address.ts";
import type { Asset } from "../../server/types.ts";

export interface TabProps {
  asset: Asset;
  params: Params;
}

export const hasTable = ({ rows, kind, remote }: Asset) => rows !== null && kind !== "publish" && !remote;
