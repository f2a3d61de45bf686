const PATHS = {
  play: "M5 3.5v9l7.5-4.5z",
  stop: "M4.5 4.5h7v7h-7z",
  search: "M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0M10.5 10.5l3 3",
  theme: "M8 2.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11v11M8 5.5l2.5-2M8 8.5l4.5-3.5M8 11.5l5.3-4",
  close: "M4 4l8 8M12 4l-8 8",
  down: "M4.5 6.5L8 10l3.5-3.5",
  plus: "M8 3.5v9M3.5 8h9",
  minus: "M3.5 8h9",
  fit: "M3 6V3h3M10 3h3v3M13 10v3h-3M6 13H3v-3",
  ingest: "M8 2.5v7M5 7l3 3 3-3M3 13h10",
  sql: "M2.5 3.5h11v9h-11zM2.5 6.5h11M6.5 6.5v6",
  transform: "M5.5 4.5L2 8l3.5 3.5M10.5 4.5L14 8l-3.5 3.5",
  publish: "M8 10V3M5 5.5l3-3 3 3M3 13h10",
};

type IconName = keyof typeof PATHS;

export const kindIcon = (kind: string) => (kind in PATHS ? kind : "sql") as IconName;
export const iconPath = (name: IconName) => PATHS[name];

export const Icon = ({ name }: { name: IconName }) => (
  <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);
