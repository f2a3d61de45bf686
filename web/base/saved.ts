// What the browser keeps between visits. Where it refuses, values last as long as the page.
const kept = new Map<string, string>();

export function saved(name: string): string {
  try {
    return localStorage.getItem(`croft.${name}`) ?? kept.get(name) ?? "";
  } catch {
    return kept.get(name) ?? "";
  }
}

export function save(name: string, value: string) {
  try {
    localStorage.setItem(`croft.${name}`, value);
  } catch {
    kept.set(name, value);
  }
}
