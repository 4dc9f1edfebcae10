// The page's address, and its questions to the server.

import { button, html } from "./elements.js";

const NO_ANSWER = "The explorer is not answering. Start popvec explore again, and open the address that it prints.";
const THIS_PAGE = Math.random().toString(36).slice(2); // so that cancelling here leaves another tab's work alone

// Unlike a cookie, what is stored here is for this port alone.
const givenToken = document.querySelector("meta[name=token]").content;
if (givenToken) localStorage.setItem("token", givenToken);

export const currentView = location.pathname.slice(1) || "word";
export const asked = new URLSearchParams(location.search);

// The address's boxes with these changed. One without a value is left out.
export function changed(changes, boxes = asked) {
  const query = new URLSearchParams(boxes);
  for (const [name, value] of Object.entries(changes)) {
    if (value) query.set(name, value);
    else query.delete(name);
  }
  return query;
}

// Change the address without leaving the page.
export function remember(changes) {
  for (const [name, value] of Object.entries(changes)) {
    if (value) asked.set(name, value);
    else asked.delete(name);
  }
  history.replaceState(history.state, "", `${location.pathname}${asked.size ? "?" : ""}${asked}${location.hash}`);
}

export const apiAddress = (changes) => `/api/${currentView}?${changed(changes)}`;

// Gives the response as `file` if it is a picture or a table, and any failure as `error`.
export async function ask(address) {
  try {
    const response = await fetch(address, { headers: { Authorization: `Bearer ${localStorage.getItem("token")}` } });
    if (response.headers.get("content-type").includes("json")) return await response.json();
    if (response.status === 500) return { error: "Something went wrong. The terminal says what." };
    return response.ok ? { file: response } : { error: await response.text() };
  } catch {
    return { error: NO_ANSWER };
  }
}

// Ask again until the work is done, with its progress and a way to cancel it in `place` meanwhile.
export async function askPatiently(changes, place) {
  let isCancelled = false;
  const [stage, bar] = [html("span"), html("progress")];
  const waiting = html("p", { class: "working", role: "status" }, stage, bar, button("Cancel", () => (isCancelled = true)));
  let answer;
  while ((answer = await ask(apiAddress({ ...changes, page: THIS_PAGE }))).pending && !isCancelled) {
    if (!waiting.isConnected) place.append(waiting);
    stage.textContent = `${answer.pending.stage}…`;
    if (answer.pending.share === null) bar.removeAttribute("value");
    else bar.value = answer.pending.share;
  }
  waiting.remove();
  if (!answer.pending) return answer;
  await ask(apiAddress({ page: THIS_PAGE, cancel: 1 }));
  return { error: "The work was cancelled. Reload the page to start it again." };
}
