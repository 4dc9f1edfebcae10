// The user's dictionary. This browser keeps it, and a view that uses a category has that in its address.

const stored = () => new Map(JSON.parse(localStorage.getItem("categories") ?? "[]"));
const store = (categories) => localStorage.setItem("categories", JSON.stringify([...categories]));

export const nameOf = (typed) => typed.split("=")[0];

// Each as the server reads it: climate=climate,warming
export const categories = () => [...stored().values()];

const plain = (name) => name.replace(/[=;,]/g, " ").trim();

export function entriesOf(name) {
  const typed = stored().get(plain(name))?.slice(plain(name).length + 1) ?? "";
  return [...typed.matchAll(/"([^"]*)"|[^,]+/g)].map(([entry, quoted]) => quoted ?? entry);
}

export function keepCategory(name, entries) {
  const [plainName, quoted] = [plain(name), entries.map((entry) => (entry.includes(",") ? `"${entry}"` : entry))];
  store(stored().set(plainName, `${plainName}=${quoted.join(",")}`));
  return stored().get(plainName);
}

export function forgetCategory(name) {
  const rest = stored();
  rest.delete(name);
  store(rest);
}
