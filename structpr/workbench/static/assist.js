// Completion at the cursor, and the shortest strings of the name under the pointer.

import { editor } from "./editor.js";
import { ask, byId, element, forget, shortcut } from "./shared.js";

const area = editor.area;
const menu = byId("choices");
const tip = byId("tip");
const REST = 400; // milliseconds for which the pointer must rest
let word = ""; // the text before the cursor that a choice replaces
let resting;

/** The server counts characters, and a browser counts some of them twice. */
const question = (offset) => ({ text: area.value, at: [...area.value.slice(0, offset)].length });

function showAt(popup, offset) {
  const { x, y } = editor.windowPoint(offset);
  popup.hidden = false;
  const fitsBelow = y + 20 + popup.offsetHeight < innerHeight;
  popup.style.left = `${Math.max(0, Math.min(x, innerWidth - popup.offsetWidth))}px`;
  popup.style.top = `${fitsBelow ? y + 20 : y - popup.offsetHeight}px`;
}

function close() {
  forget("choices");
  menu.hidden = true;
  area.removeAttribute("aria-activedescendant");
}

function select(item) {
  if (!item) return;
  for (const each of menu.children) each.ariaSelected = each === item;
  area.setAttribute("aria-activedescendant", item.id);
  item.scrollIntoView({ block: "nearest" });
}

function accept(item) {
  close();
  editor.type(item.firstChild.textContent, area.selectionStart - word.length);
}

async function complete() {
  menu.replaceChildren();
  const answer = await ask("choices", question(area.selectionStart));
  if (!answer) return;
  if (!answer.choices?.length) return close();
  word = answer.word;
  const item = ([text, kind], at) =>
    Object.assign(element("li", "", element("span", "", text), element("i", "", kind)), { id: `choice-${at}`, role: "option" });
  menu.replaceChildren(...answer.choices.map(item));
  showAt(menu, area.selectionStart - word.length);
  select(menu.firstChild);
}

function hideTip() {
  clearTimeout(resting);
  forget("sample");
  tip.hidden = true;
}

async function explain(event) {
  const offset = editor.offsetAt(event.clientX, event.clientY);
  const answer = offset !== null && (await ask("sample", question(offset)));
  if (!answer?.title) return;
  tip.replaceChildren(answer.title, element("pre", "", answer.strings.join("\n")));
  showAt(tip, offset);
}

// Capturing comes before the editor's own use of Enter.
area.addEventListener(
  "keydown",
  (event) => {
    hideTip();
    const chosen = !menu.hidden && menu.querySelector("[aria-selected=true]");
    if (shortcut(event) === " ") complete();
    else if (chosen && event.key === "ArrowDown") select(chosen.nextSibling);
    else if (chosen && event.key === "ArrowUp") select(chosen.previousSibling);
    else if (chosen && (event.key === "Enter" || event.key === "Tab")) accept(chosen);
    else return void (/^(Escape|Arrow|Home|End|Page)/.test(event.key) && close());
    event.preventDefault();
  },
  { capture: true },
);
area.addEventListener("input", (event) => (!menu.hidden && /^\S$/u.test(event.data ?? "") ? complete() : close()));
for (const type of ["blur", "pointerdown"]) area.addEventListener(type, close);
menu.addEventListener("mousedown", (event) => {
  event.preventDefault();
  if (event.target.closest("li")) accept(event.target.closest("li"));
});
area.addEventListener("pointerleave", hideTip);
area.addEventListener("pointermove", (event) => {
  hideTip();
  resting = setTimeout(explain, REST, event);
});
