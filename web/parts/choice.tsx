interface Props {
  label: string;
  class?: "tabs" | "segments";
  /** [value, text] */
  options: [string, string][];
  chosen: string;
  href: (value: string) => string;
}

/** A row of links, of which one is the present view. */
export const Choice = ({ label, options, chosen, href, class: look = "segments" }: Props) => (
  <nav class={look} aria-label={label}>
    {options.map(([value, text]) => (
      <a key={value} href={href(value)} aria-current={value === chosen ? "page" : undefined}>
        {text}
      </a>
    ))}
  </nav>
);
