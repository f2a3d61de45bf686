// Panning and zooming, by mouse, touch and keyboard.
import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useSize } from "../../parts/use_size.ts";
import { type Layout, NODE, type Point } from "./layout.ts";

export const READABLE_SCALE = 0.35;
const MARGIN = 32;
const PANS: Record<string, [number, number]> = {
  ArrowLeft: [80, 0],
  ArrowRight: [-80, 0],
  ArrowUp: [0, 80],
  ArrowDown: [0, -80],
};

export function useViewport(box: RefObject<HTMLElement | null>, layout: Layout, selected: Point | undefined) {
  const { width, height } = useSize(box);
  const fitting = Math.min(1, (width - 2 * MARGIN) / layout.width, (height - 2 * MARGIN) / layout.height);
  const fitted = {
    x: (width - layout.width * fitting) / 2,
    y: (height - layout.height * fitting) / 2,
    scale: Math.max(fitting, 0.001),
  };
  const centred = ({ x, y }: Point, scale: number) => ({
    x: width / 2 - (x + NODE.width / 2) * scale,
    y: height / 2 - y * scale,
    scale,
  });
  // Until a person moves it, the view follows the window: the whole graph, or the selection if that could not be read.
  const [moved, setMoved] = useState<{ layout: Layout; view: typeof fitted }>();
  const view = moved?.layout === layout ? moved.view : selected && fitting < 0.5 ? centred(selected, 0.8) : fitted;
  const latest = useRef(view);
  latest.current = view;
  const pointers = useRef(new Map<number, Point>()).current;

  function show(next: typeof view) {
    latest.current = next;
    setMoved({ layout, view: next });
  }
  const pan = (dx: number, dy: number) =>
    show({ ...latest.current, x: latest.current.x + dx, y: latest.current.y + dy });
  function zoom(factor: number, about: Point = { x: width / 2, y: height / 2 }) {
    const { x, y, scale } = latest.current;
    const by = Math.max(fitted.scale / 2, Math.min(scale * factor, 2)) / scale;
    show({ x: about.x - (about.x - x) * by, y: about.y - (about.y - y) * by, scale: scale * by });
  }
  const fit = () => (selected ? show(fitted) : setMoved(undefined));

  /** Brings a node into sight, at a size that can be read. */
  function reveal({ x, y }: Point, least: number) {
    const { scale, ...at } = latest.current;
    const [left, middle] = [x * scale + at.x, y * scale + at.y];
    if (scale >= least && left > 0 && left + NODE.width * scale < width && middle > 0 && middle < height) return;
    show(centred({ x, y }, Math.max(scale, 0.8)));
  }
  useLayoutEffect(() => {
    if (selected && moved?.layout === layout) reveal(selected, READABLE_SCALE);
  }, [selected, width]);

  function place(event: MouseEvent): Point {
    const { left = 0, top = 0 } = box.current?.getBoundingClientRect() ?? {};
    return { x: event.clientX - left, y: event.clientY - top };
  }
  const release = (event: PointerEvent) => void pointers.delete(event.pointerId);
  const pointerHandlers = {
    onPointerDown: (event: PointerEvent) => void (event.button || pointers.set(event.pointerId, place(event))),
    onPointerUp: release,
    onPointerCancel: release,
    onPointerMove(event: PointerEvent) {
      if (!event.buttons) release(event);
      const [from, to] = [pointers.get(event.pointerId), place(event)];
      const isDrag = box.current?.hasPointerCapture(event.pointerId);
      if (!from || (!isDrag && Math.hypot(to.x - from.x, to.y - from.y) < 4)) return;
      // Capturing the pointer also keeps a drag that began on a node from being a click on it.
      box.current?.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, to);
      const other = [...pointers.values()].find((point) => point !== to);
      if (!other) return pan(to.x - from.x, to.y - from.y);
      zoom(Math.hypot(to.x - other.x, to.y - other.y) / (Math.hypot(from.x - other.x, from.y - other.y) || 1), other);
    },
    onWheel(event: WheelEvent) {
      event.preventDefault();
      zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : event.ctrlKey ? 0.01 : 0.002)), place(event));
    },
  };

  function onKeyDown(event: KeyboardEvent) {
    const step = PANS[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (step) pan(...step);
    else if ("+=-".includes(event.key)) zoom(event.key === "-" ? 1 / 1.4 : 1.4);
    else if (event.key === "0") fit();
    else return;
    event.preventDefault();
  }
  return { ...view, width, height, zoom, fit, reveal, place, pointerHandlers, onKeyDown };
}
