import { Empty } from "../../parts/problem.tsx";

export const NoAssets = () => (
  <Empty title="No assets yet">
    <p>
      Each file in <code>assets/</code> makes one table, and shows here as soon as you save it.
    </p>
    <pre>
      {"croft new file orders    # load a CSV file\ncroft new sql totals     # a SELECT over it\ncroft docs tutorial"}
    </pre>
  </Empty>
);
