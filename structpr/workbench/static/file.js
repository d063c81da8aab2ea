// The file on disk, the unsaved text, and what happens when both have changed.

import { editor } from "./editor.js";
import { ask, byId, download, element, notify, page } from "./shared.js";

let base; // the file as the text began: {name, id, text, revision}
let disk; // the file as it is now, if that differs
let busy = Promise.resolve();

const isUnsaved = () => Boolean(base) && editor.area.value !== base.text;

function store(storage, key, value) {
  try {
    if (value) storage.setItem(key, JSON.stringify(value));
    else storage.removeItem(key);
  } catch {
    storage.removeItem(key);
    notify("The browser has no room to keep this text over a reload.");
  }
}

/** Storage for this tab and this run of the server, whose token is in the path. */
export const kept = {
  get: (name) => JSON.parse(sessionStorage.getItem(location.pathname + name)),
  set: (name, value) => store(sessionStorage, location.pathname + name, value),
};

function update() {
  const gone = disk?.revision === "absent";
  const draft = isUnsaved() || gone ? { base, text: editor.area.value, time: Date.now() } : null;
  kept.set("draft", draft);
  store(localStorage, `${base.id} ${page}`, draft);
  const resting = base.revision === "absent" ? "New file" : "Saved";
  byId("state").textContent = gone ? "Not on disk" : draft || disk ? "Unsaved changes" : resting;
  document.title = `${draft ? "• " : ""}${base.name} – structpr`;
  byId("gone").hidden = !gone;
  byId("conflict").hidden = !disk || gone;
  if (disk && !gone) compare(disk.text, editor.area.value, "differences");
}

async function compare(old, text, id) {
  const answer = await ask(id, { text, strings: [old] });
  const line = (each) => element("div", { "-": "removed", "+": "added" }[each[0]], each);
  if (answer) byId(id).replaceChildren(...(answer.lines ?? [answer.error]).map(line));
}

/** Offer the latest text that another tab, or this one under another address, left unsaved. */
function offerDraft() {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(base.id) && !key.endsWith(page));
  const drafts = [];
  for (const key of keys) {
    const draft = JSON.parse(localStorage.getItem(key));
    if (draft.text === editor.area.value) localStorage.removeItem(key);
    else drafts.push({ key, ...draft });
  }
  const [latest] = drafts.sort((a, b) => b.time - a.time);
  byId("draft").hidden = !latest;
  if (!latest) return;
  byId("draft-time").textContent = new Date(latest.time).toLocaleString();
  byId("draft-text").textContent = latest.text;
  byId("download-draft").onclick = () => download(base.name, latest.text);
  byId("discard-draft").onclick = () => {
    localStorage.removeItem(latest.key);
    offerDraft();
  };
  byId("restore-draft").onclick = () => {
    // What is unsaved here is offered in its turn.
    store(localStorage, `${base.id} ${crypto.randomUUID()}`, kept.get("draft"));
    base = latest.base;
    editor.replace(latest.text);
    offerDraft();
    inTurn(() => lookAtDisk(false));
  };
}

function takeDisk() {
  [base, disk] = [disk, null];
  editor.replace(base.text);
  update();
}

/** Follow a change on disk if that loses nothing, and otherwise ask. */
async function lookAtDisk(mayFollow) {
  const now = await ask("file");
  if (now.error) return now.gone || notify(now.error);
  if (now.text === editor.area.value && now.revision !== "absent") base = now;
  disk = now.revision === base.revision ? null : now;
  if (disk && mayFollow && !isUnsaved() && now.revision !== "absent") takeDisk();
  update();
}

async function write(revision) {
  const text = editor.area.value;
  const answer = await ask("save", { text, revision });
  if (answer.changed) return lookAtDisk(false);
  if (answer.error) return answer.gone || notify(`Not saved: ${answer.error}`);
  [base, disk] = [{ ...base, text, revision: answer.revision }, null];
  notify("");
  update();
}

/** One thing at a time, or a second save would take the first for somebody else's change. */
const inTurn = (work) => (busy = busy.then(() => base && work()));

export const save = () => inTurn(() => write(disk?.revision === "absent" ? "absent" : base.revision));

/** Fill the editor, with the unsaved text if the page was reloaded. False if that fails. */
export async function open() {
  const draft = kept.get("draft");
  const first = draft?.base ?? (await ask("file"));
  if (first.error) {
    notify(first.error);
    return false;
  }
  base = first;
  byId("name").textContent = base.name;
  editor.open(draft?.text ?? base.text);
  update();
  offerDraft();
  if (draft) inTurn(() => lookAtDisk(true));
  return true;
}

editor.area.addEventListener("input", update);
byId("save").addEventListener("click", save);
byId("save-again").addEventListener("click", save);
for (const button of document.querySelectorAll(".download-text")) {
  button.addEventListener("click", () => download(base?.name ?? "grammar.spr", editor.area.value));
}
byId("take-disk").addEventListener("click", takeDisk);
byId("keep-mine").addEventListener("click", () => {
  const { revision } = disk;
  inTurn(() => write(revision));
});
addEventListener("focus", () => inTurn(() => lookAtDisk(true)));
addEventListener("beforeunload", (event) => (isUnsaved() || disk) && event.preventDefault());
