// The file on disk, the unsaved text, and what happens when both have changed.

import { editor } from "./editor.js";
import { ask, byId, notify } from "./shared.js";

let base; // the file as the text began: {name, text, revision}
let disk; // the file as it is now, if that differs
let busy = Promise.resolve();

const isUnsaved = () => Boolean(base) && editor.area.value !== base.text;

/** Storage for this tab and this run of the server, whose token is in the path. */
export const kept = {
  get: (name) => JSON.parse(sessionStorage.getItem(location.pathname + name)),
  set(name, value) {
    try {
      sessionStorage.setItem(location.pathname + name, JSON.stringify(value));
    } catch {
      sessionStorage.removeItem(location.pathname + name);
      notify("The browser has no room to keep this text over a reload.");
    }
  },
};

function update() {
  kept.set("draft", isUnsaved() ? { base, text: editor.area.value } : null);
  byId("state").textContent = isUnsaved() ? "Unsaved changes" : "Saved";
  document.title = `${isUnsaved() ? "• " : ""}${base.name} – structpr`;
  byId("conflict").hidden = !disk;
  byId("disk").textContent = disk?.text ?? "";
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

export const save = () => inTurn(() => write(base.revision));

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
  if (draft) inTurn(() => lookAtDisk(true));
  return true;
}

editor.area.addEventListener("input", update);
byId("save").addEventListener("click", save);
byId("take-disk").addEventListener("click", takeDisk);
byId("keep-mine").addEventListener("click", () => {
  const { revision } = disk;
  inTurn(() => write(revision));
});
addEventListener("focus", () => inTurn(() => lookAtDisk(true)));
addEventListener("beforeunload", (event) => isUnsaved() && event.preventDefault());
