// The graph as SVG. From afar the nodes of one colour are one path; from near, those in sight are links.
import { useMemo, useRef } from "preact/hooks";
import { go, linkWith } from "../../base/address.ts";
import { clip, countOf, percent } from "../../base/format.ts";
import { useStore } from "../../base/store.ts";
import { Icon, iconPath, kindIcon } from "../../parts/icon.tsx";
import { type State, useStates } from "../../parts/state.tsx";
import { activity } from "../../server/live.ts";
import type { Asset, LiveStep } from "../../server/types.ts";
import { type Edge, layOut, NODE, type Point } from "./layout.ts";
import { READABLE_SCALE, useViewport } from "./use_viewport.ts";

const FEW_NODES = 60;

const pathOf = (edges: Edge[]) => edges.map(({ path }) => path).join("");

interface NodeProps {
  asset: Asset;
  at: Point;
  state: State;
  step?: LiveStep;
  note?: string;
  selected: boolean;
  onFocus: () => void;
}

function Node({ asset, at, state, step, note, selected, onFocus }: NodeProps) {
  const share = step?.expected ? percent(step.rowsIn, step.expected) : null;
  const rows = asset.rows === null ? null : countOf(asset.rows, "row");
  return (
    <g transform={`translate(${at.x} ${at.y - NODE.height / 2})`}>
      <a
        class={`node ${state.tone}`}
        href={linkWith({ select: asset.asset })}
        aria-label={`${asset.asset}, ${state.word}`}
        aria-current={selected}
        onFocus={onFocus}
      >
        <title>{[asset.asset, note, asset.description].filter(Boolean).join("\n")}</title>
        <rect width={NODE.width} height={NODE.height} rx={7} />
        <path class="glyph" transform="translate(9 8) scale(.85)" d={iconPath(kindIcon(asset.kind))} />
        <text x={29} y={19}>
          {clip(asset.asset, 21)}
        </text>
        <circle cx={16} cy={32} r={3.5} />
        <text class={note ? "note lit" : "note"} x={29} y={36}>
          {clip(note ?? [state.word, share ?? rows].filter(Boolean).join(" · "), 26)}
        </text>
        {step && step.expected > 0 && (
          <path
            class="done"
            d={`M7 ${NODE.height - 1}h${(NODE.width - 14) * Math.min(1, step.rowsIn / step.expected)}`}
          />
        )}
      </a>
    </g>
  );
}

interface Props {
  assets: Asset[];
  selected?: string | null;
  /** By asset, in place of its state and rows. */
  notes?: Map<string, string>;
}

export function Picture({ assets, selected, notes }: Props) {
  const shape = JSON.stringify(assets.map(({ asset, reads }) => ({ name: asset, reads })));
  const layout = useMemo(() => layOut(JSON.parse(shape)), [shape]);
  const box = useRef<HTMLDivElement>(null);
  const view = useViewport(box, layout, layout.places.get(selected ?? ""));
  const stateOf = useStates();
  const steps = useStore(activity).runs.flatMap((run) => (run.preview ? [] : run.steps));
  const placed = useMemo(
    () =>
      assets.map((asset) => ({ asset, at: layout.places.get(asset.asset) ?? { x: 0, y: 0 }, state: stateOf(asset) })),
    [assets, layout, stateOf],
  );
  const edges = useMemo(() => pathOf(layout.edges), [layout]);
  const lit = useMemo(
    () => pathOf(layout.edges.filter(({ from, to }) => from === selected || to === selected)),
    [layout, selected],
  );
  const blocks = useMemo(
    () =>
      [...Map.groupBy(placed, ({ state }) => state.tone)].map(([tone, nodes]) => {
        const squares = nodes.map(
          ({ at }) => `M${at.x} ${at.y - NODE.height / 2}h${NODE.width}v${NODE.height}h-${NODE.width}z`,
        );
        return <path key={tone} class={`blocks ${tone}`} d={squares.join("")} />;
      }),
    [placed],
  );

  const isNear = view.scale >= READABLE_SCALE || assets.length <= FEW_NODES;
  const isInSight = ({ x, y }: Point) =>
    Math.abs((x + NODE.width / 2) * view.scale + view.x - view.width / 2) < view.width / 2 + NODE.width * view.scale &&
    Math.abs(y * view.scale + view.y - view.height / 2) < view.height / 2 + NODE.height * view.scale;

  function onClick(event: MouseEvent) {
    if (isNear || !(event.target as Element).matches(".blocks")) return;
    const { x, y } = view.place(event);
    const distance = ({ at }: { at: Point }) =>
      Math.hypot((at.x + NODE.width / 2) * view.scale + view.x - x, (at.y * view.scale + view.y - y) * 4);
    go(linkWith({ select: placed.reduce((a, b) => (distance(a) < distance(b) ? a : b)).asset.asset }));
  }

  return (
    <div class="picture">
      <div
        ref={box}
        role="application"
        aria-label="Graph"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it takes the arrow keys
        tabIndex={0}
        onClick={onClick}
        onDragStart={(event) => event.preventDefault()}
        onKeyDown={view.onKeyDown}
        {...view.pointerHandlers}
      >
        <svg role="none">
          <g transform={`translate(${view.x} ${view.y}) scale(${view.scale})`}>
            <path class="edges" d={edges} />
            <path class="edges lit" d={lit} />
            {isNear
              ? placed
                  .filter(({ at }) => assets.length <= FEW_NODES || isInSight(at))
                  .map((node) => (
                    <Node
                      key={node.asset.asset}
                      {...node}
                      step={steps.find((step) => step.asset === node.asset.asset)}
                      note={notes?.get(node.asset.asset)}
                      selected={node.asset.asset === selected}
                      onFocus={() => document.activeElement?.matches(":focus-visible") && view.reveal(node.at, 0)}
                    />
                  ))
              : blocks}
          </g>
        </svg>
      </div>
      <div class="zoom">
        <button type="button" aria-label="Zoom in" onClick={() => view.zoom(1.4)}>
          <Icon name="plus" />
        </button>
        <button type="button" aria-label="Zoom out" onClick={() => view.zoom(1 / 1.4)}>
          <Icon name="minus" />
        </button>
        <button type="button" aria-label="Fit the graph" onClick={view.fit}>
          <Icon name="fit" />
        </button>
      </div>
    </div>
  );
}
