// The trial strings: a row each, with its class, its score and its alignment.

import { kept } from "./file.js";
import { byId, element } from "./shared.js";

const body = byId("rows");
const MOST_EDITS = 400;
const inputOf = (row) => row?.querySelector("input");

/** Fires "change" when a string changes, "choose" for another row, and "step" with a position. */
export const trials = Object.assign(new EventTarget(), {
  strings: () => [...body.rows].map((row) => inputOf(row).value),
  chosen: () => inputOf(body.querySelector(".chosen"))?.value,

  /** The strings from before a reload, or else these. */
  begin(examples) {
    if (body.rows.length) return;
    const strings = kept.get("trials") ?? examples;
    for (const string of strings.length ? strings : [""]) body.append(makeRow(string));
    body.rows[0].classList.add("chosen");
  },

  show(answer) {
    byId("trials-note").textContent = answer.error ?? "";
    if (answer.score) byId("score").textContent = answer.score;
    body.classList.toggle("words", Boolean(answer.words));
    [...body.rows].forEach((row, index) => fill(row, answer.rows?.[index]));
  },

  /** Mark the position that was read last, if the row is aligned with the same class. */
  markStep(step, against) {
    body.querySelector(".current")?.classList.remove("current");
    if (body.querySelector(".chosen")?.against !== against) return;
    body.querySelectorAll(".chosen .edit")[step - 1]?.classList.add("current");
  },
});

function changed() {
  kept.set("trials", trials.strings());
  trials.dispatchEvent(new Event("change"));
}

function choose(row) {
  if (row.classList.contains("chosen")) return;
  body.querySelector(".chosen")?.classList.remove("chosen");
  row.classList.add("chosen");
  trials.dispatchEvent(new Event("choose"));
}

function addAfter(row, strings) {
  const rows = strings.map(makeRow);
  if (row) row.after(...rows);
  else body.append(...rows);
  inputOf(rows.at(-1)).focus();
  changed();
}

function makeRow(string) {
  const input = Object.assign(element("input"), { value: string, placeholder: "ε", spellcheck: false });
  input.setAttribute("aria-label", "Trial string");
  const row = element("tr", "", element("td", "", input), element("td"), element("td"), element("td"));
  input.addEventListener("input", changed);
  input.addEventListener("focus", () => choose(row));
  row.addEventListener("click", () => input.focus());
  input.addEventListener("keydown", (event) => {
    const [above, below] = [row.previousElementSibling, row.nextElementSibling].map(inputOf);
    if (event.isComposing) return;
    if (event.key === "Enter") addAfter(row, [""]);
    else if (event.key === "ArrowUp") above?.focus();
    else if (event.key === "ArrowDown") below?.focus();
    else if (event.key === "Backspace" && !input.value && !event.repeat && (above ?? below)) {
      (above ?? below).focus();
      row.remove();
      changed();
    } else return;
    event.preventDefault();
  });
  input.addEventListener("paste", (event) => {
    const lines = event.clipboardData.getData("text").split(/[\r\n]+/).filter(Boolean);
    if (lines.length < 2) return;
    event.preventDefault();
    if (!input.value) input.value = lines.shift();
    addAfter(row, lines);
  });
  return row;
}

function editElement(edit, index) {
  const sides = [edit.observed, edit.ideal].map((symbol) => element("span", "", symbol ?? "–"));
  const made = element("span", `edit ${edit.kind}`, ...sides);
  made.title = edit.text;
  made.addEventListener("click", () => {
    choose(made.closest("tr"));
    trials.dispatchEvent(new CustomEvent("step", { detail: index + 1 }));
  });
  return made;
}

function fill(row, result) {
  const key = JSON.stringify(result);
  if (row.shown === key) return;
  row.shown = key;
  const [, label, score, alignment] = row.cells;
  const { status, tied, against, cost, alignment: edits } = result ?? {};
  row.against = against;
  label.className = status ?? "";
  label.textContent = status === "tie" ? `tie: ${tied.join(", ")}` : (result?.label ?? status ?? "");
  score.textContent = result?.score ?? "";
  const asides = [
    result?.error ?? result?.note,
    edits?.length > MOST_EDITS && `and ${edits.length - MOST_EDITS} more`,
    edits === null && "no repair is allowed",
    edits && result.label === null && `${cost} from ${against}`,
  ];
  const shown = (edits ?? []).slice(0, MOST_EDITS).map(editElement);
  const aside = element("span", "aside", asides.filter(Boolean).join("; "));
  alignment.replaceChildren(element("div", "alignment", ...shown, aside));
}

byId("add").addEventListener("click", () => addAfter(body.lastElementChild, [""]));
