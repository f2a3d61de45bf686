// What the browser keeps between visits. Where it refuses, values last as long as the page.
const inMemory = new Map<string, string>();

export function saved(name: string): string {
  try {
    return localStorage.getItem(`croft.${name}`) ?? inMemory.get(name) ?? "";
  } catch {
    return inMemory.get(name) ?? "";
  }
}

export function save(name: string, value: string) {
  try {
    localStorage.setItem(`croft.${name}`, value);
  } catch {
    inMemory.set(name, value);
  }
}
