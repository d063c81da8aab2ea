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
  byId("notice").textContent = message;
  byId("notice").hidden = !message;
}

const GONE = "The server does not answer. Your text is still here: copy it before you close this tab.";
const page = crypto.randomUUID();
const running = new Map();

/** The server's answer, which may be `{error}`; or null once a later request of the kind is made. */
export async function ask(kind, fields = {}) {
  running.get(kind)?.abort();
  const control = new AbortController();
  running.set(kind, control);
  const request = { method: "POST", body: JSON.stringify({ page, ...fields }), signal: control.signal };
  try {
    let answer;
    // An earlier request can reach the server later, and then displaces this one.
    do answer = await (await fetch(kind, request)).json();
    while (answer.outdated);
    if (byId("notice").textContent === GONE) notify("");
    return control.signal.aborted ? null : answer;
  } catch {
    if (control.signal.aborted) return null;
    notify(GONE);
    return { error: "The server does not answer.", gone: true };
  }
}

/** Drop the answers to requests that are under way. */
export function forget(...kinds) {
  for (const kind of kinds) running.get(kind)?.abort();
}
