// Chooses the view, and puts around it what every view has.
import { useEffect } from "preact/hooks";
import { type Address, address } from "../base/address.ts";
import { useStore } from "../base/store.ts";
import { Loading, lazy } from "../parts/loaded.tsx";
import { Empty, Problems } from "../parts/problem.tsx";
import { connection } from "../server/client.ts";
import { overview } from "../server/live.ts";
import type { Envelope, Overview } from "../server/types.ts";
import { AssetView } from "../views/asset/view.tsx";
import { GraphView } from "../views/graph/view.tsx";
import { OverviewView } from "../views/overview/view.tsx";
import { RunList } from "../views/runs/list.tsx";
import { PreviewView } from "../views/runs/preview.tsx";
import { RunView } from "../views/runs/run.tsx";
import { ActivityBar } from "./activity_bar.tsx";
import { ConfirmationDialog } from "./confirmation.tsx";
import { Header } from "./header.tsx";
import { SignIn } from "./sign_in.tsx";

const QueryView = lazy<object>(async () => (await import("../views/query/view.tsx")).QueryView);

function View({ at: { path, params }, answer }: { at: Address; answer: Envelope<Overview> }) {
  const [section, name, tab] = path;
  const { assets } = answer.data;
  if (!section) return <OverviewView overview={answer.data} problems={answer.problems} params={params} />;
  if (section === "graph") return <GraphView assets={assets} params={params} />;
  if (section === "query") return <QueryView />;
  if (section === "runs") return name ? <RunView key={name} id={name} params={params} /> : <RunList params={params} />;
  if (section === "previews" && name) return <PreviewView action={name} />;
  const asset = section === "assets" && assets.find((other) => other.asset === name);
  if (asset) return <AssetView key={name} asset={asset} problems={answer.problems} tab={tab} params={params} />;
  return (
    <Empty title={section === "assets" && name ? `There is no asset ${name}` : "There is nothing at this address"}>
      <a href="#/">See all assets</a>
    </Empty>
  );
}

function Body({ at }: { at: Address }) {
  const answer = useStore(overview);
  if (useStore(connection) === "refused") return <SignIn />;
  if (answer?.data.assets) return <View at={at} answer={answer} />;
  return <div class="page">{answer ? <Problems of={answer.problems} /> : <Loading />}</div>;
}

export function App() {
  const at = useStore(address);
  const project = useStore(overview)?.data.project;
  const isGone = useStore(connection) === "gone";
  const [section, name] = at.path;
  const title = [section === "assets" ? name : [section, name].filter(Boolean).join(" "), project, "croft"];
  useEffect(() => {
    document.title = title.filter(Boolean).join(" · ");
  });
  return (
    <>
      <Header section={section ?? ""} />
      {isGone && (
        <p class="banner" role="alert">
          <b>The server has gone away.</b> What you see may be out of date. Start it again with <code>croft ui</code>.
        </p>
      )}
      <main key={`${section}/${name}`}>
        <Body at={at} />
      </main>
      {!isGone && <ActivityBar />}
      <ConfirmationDialog />
    </>
  );
}
