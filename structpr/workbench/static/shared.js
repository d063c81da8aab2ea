// What every part of the page needs: elements, and requests to the server.

export const byId = (id) => document.getElementById(id);

/** An element. Strings among the children become text, never markup. */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

export function notify(message) {
  byId("notice-text").textContent = message;
  byId("notice").hidden = !message;
}

/** The letter that is pressed with Ctrl or ⌘. In a layout of another script, the key's place counts. */
export function shortcut(event) {
  if (!(event.ctrlKey || event.metaKey) || event.altKey) return null;
  return (/^[ -~]$/.test(event.key) ? event.key : event.code.replace("Key", "")).toLowerCase();
}

export function download(name, content) {
  const link = Object.assign(element("a"), { href: URL.createObjectURL(new Blob([content])), download: name });
  link.click();
  setTimeout(URL.revokeObjectURL, 60_000, link.href);
}

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
export const page = crypto.randomUUID();

/** Fires "waiting" with what the server is doing while an answer is late, and "healed". */
export const server = new EventTarget();
const PATIENCE = 700; // milliseconds between two looks at a server that keeps the page waiting
const SILENCE = 2500; // milliseconds after which a server counts as lost
const running = new Map();
let watching = false;

/** Tell a busy server from one that is suspended or gone, and notice when that one is back. */
async function watch() {
  if (watching) return;
  watching = true;
  for (;;) {
    const earlier = [...running.values()];
    await sleep(PATIENCE);
    const wasLost = !byId("lost").hidden;
    if (!running.size && !wasLost) break;
    if (!wasLost && ![...running.values()].some((each) => earlier.includes(each))) continue;
    const request = { method: "POST", body: "{}", signal: AbortSignal.timeout(SILENCE) };
    const status = await fetch("status", request).then((answer) => answer.json()).catch(() => null);
    byId("lost").hidden = Boolean(status);
    if (status && wasLost) server.dispatchEvent(new Event("healed"));
    else if (running.has("check")) server.dispatchEvent(new CustomEvent("waiting", { detail: status }));
  }
  watching = false;
}

/** The server's answer, which may be `{error}`; or null once a later request of the kind is made. */
export async function ask(kind, fields = {}) {
  running.get(kind)?.abort();
  const control = new AbortController();
  running.set(kind, control);
  watch();
  const request = { method: "POST", body: JSON.stringify({ page, ...fields }), signal: control.signal };
  try {
    let answer;
    // An earlier request can reach the server later, and then displaces this one.
    do answer = await (await fetch(kind, request)).json();
    while (answer.outdated);
    return control.signal.aborted ? null : answer;
  } catch {
    if (control.signal.aborted) return null;
    byId("lost").hidden = false;
    return { error: "The server does not answer.", gone: true };
  } finally {
    if (running.get(kind) === control) running.delete(kind);
  }
}

/** Drop the answers to requests that are under way. */
export function forget(...kinds) {
  for (const kind of kinds) running.get(kind)?.abort();
}
