// The trial strings: a row each, with its class, its score, its alignment and its fields.

import { kept } from "./file.js";
import { History } from "./history.js";
import { byId, element } from "./shared.js";

const body = byId("rows");
const MOST_EDITS = 400;
let padding = ""; // the blanks that `classify` drops from the ends of a line
const inputOf = (row) => row?.querySelector("input");

/** Fires "change" when a string changes, "choose" for another row, and "step" with a position. */
export const trials = Object.assign(new EventTarget(), {
  strings: () => [...body.rows].map((row) => inputOf(row).value),
  chosen: () => inputOf(body.querySelector(".chosen"))?.value,

  /** The strings from before a reload, or else these. */
  begin(examples, blanks) {
    padding = blanks;
    if (body.rows.length) return;
    setRows(kept.get("trials") ?? examples, 0);
    history.begin(state());
  },

  /** Put an example's strings in the place of all, as a step that can be undone. */
  replace(strings) {
    setRows(strings, 0);
    history.record(state());
    kept.set("trials", trials.strings());
  },

  /** The grammar has changed, so each row awaits its class and its alignment. */
  outdate() {
    for (const row of body.rows) row.classList.add("undecided", "waiting");
  },

  /** The strings that lack a class ("undecided") or an alignment ("waiting"), the shortest first. */
  pending(stage) {
    const strings = [...body.querySelectorAll(`.${stage} input`)].map((input) => input.value);
    return [...new Set(strings)].sort((a, b) => a.length - b.length);
  },

  /** Take the answer for some pending strings. A row keeps its class if its alignment fails. */
  show(stage, strings, answer) {
    if (answer.score) byId("score").textContent = answer.score;
    if (answer.rows) body.classList.toggle("words", answer.words);
    const results = new Map(strings.map((string, at) => [string, answer.rows?.[at] ?? { error: answer.error }]));
    for (const row of body.querySelectorAll(`.${stage}`)) {
      const result = results.get(inputOf(row).value);
      if (!result) continue;
      row.classList.remove(stage);
      if (result.error) row.classList.remove("waiting");
      if (stage === "undecided") row.verdict = result;
      const isInterim = row.classList.contains("waiting");
      fill(row, isInterim ? { ...row.result, ...result } : { ...row.verdict, ...result });
    }
  },

  /** Mark the position that was read last, if the row is aligned with the same class. */
  markStep(step, against) {
    body.querySelector(".current")?.classList.remove("current");
    if (body.querySelector(".chosen")?.against !== against) return;
    body.querySelectorAll(".chosen .edit")[step - 1]?.classList.add("current");
  },
});

const state = () => ({ strings: trials.strings(), at: body.querySelector(".chosen").sectionRowIndex });

const history = new History(byId("trials"), ({ strings, at }) => {
  setRows(strings, at);
  inputOf(body.rows[at]).focus();
  announce();
});

function setRows(strings, at) {
  body.replaceChildren(...(strings.length ? strings : [""]).map(makeRow));
  mark(body.rows[at]);
}

function announce() {
  kept.set("trials", trials.strings());
  trials.dispatchEvent(new Event("change"));
}

function changed(event) {
  history.record(state(), event);
  announce();
}

/** Only the chosen row is a stop for the Tab key. */
function mark(row) {
  for (const each of [body.querySelector(".chosen"), row].filter(Boolean)) {
    each.classList.toggle("chosen", each === row);
    inputOf(each).tabIndex = each === row ? 0 : -1;
  }
}

function choose(row) {
  if (row.classList.contains("chosen")) return;
  mark(row);
  trials.dispatchEvent(new Event("choose"));
}

function unpadded(line) {
  const chars = [...line];
  const isSolid = (char) => !padding.includes(char);
  return chars.slice(chars.findIndex(isSolid), chars.findLastIndex(isSolid) + 1).join("");
}

function addAfter(row, strings) {
  const rows = strings.map(makeRow);
  if (row) row.after(...rows);
  else body.append(...rows);
  mark(rows.at(-1) ?? row);
  inputOf(rows.at(-1) ?? row).focus();
  changed();
}

function makeRow(string) {
  const input = Object.assign(element("input"), { value: string, placeholder: "ε", spellcheck: false, tabIndex: -1 });
  input.setAttribute("aria-label", "Trial string");
  const row = element("tr", "undecided waiting", element("td", "", input), element("td"), element("td"), element("td"));
  const reset = () => {
    row.classList.add("undecided", "waiting");
    fill(row, undefined);
  };
  input.addEventListener("input", (event) => {
    reset();
    changed(event);
  });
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
    const pasted = event.clipboardData.getData("text");
    const lines = pasted.split(/[\r\n]+/).map(unpadded).filter(Boolean);
    if (!lines.length || (lines.length < 2 && input.value)) return;
    event.preventDefault();
    if (!input.value) {
      input.value = lines.shift();
      reset();
    }
    addAfter(row, lines);
  });
  return row;
}

function editElement(edit, index) {
  const sides = [edit.observed, edit.ideal].map((symbol) => element("span", "", symbol ?? "–"));
  const made = element("span", `edit ${edit.kind}`, ...sides);
  made.title = edit.text;
  made.addEventListener("click", () => {
    const row = made.closest("tr");
    choose(row);
    // The steps of a machine's run are its moves, not these positions.
    if (row.result.run === undefined) trials.dispatchEvent(new CustomEvent("step", { detail: index + 1 }));
  });
  return made;
}

function fieldElement({ name, value, repaired, text }) {
  const shown = value === null ? element("span", "tie", "ambiguous") : element("code", repaired && "repaired", value || "ε");
  return Object.assign(element("span", "field", element("span", "name", name), " ", shown), { title: text });
}

function fill(row, result) {
  const key = JSON.stringify(result);
  if (row.shown === key) return;
  row.shown = key;
  row.result = result;
  const [, label, score, alignment] = row.cells;
  const { status, tied, against, cost, alignment: edits, unmet, run, fields } = result ?? {};
  row.against = against;
  label.className = status ?? "";
  label.textContent = status === "tie" ? `tie: ${tied.join(", ")}` : (result?.label ?? status ?? "");
  score.textContent = result?.score ?? "";
  const asides = [
    result?.error ?? result?.note,
    edits?.length > MOST_EDITS && `and ${edits.length - MOST_EDITS} more`,
    unmet?.length && `as ${against} it fails ${unmet.join(" and ")}`,
    run,
    cost === "inf" && "no repair is allowed",
    result?.label === null && Number.isFinite(Number(cost)) && `${cost} from ${against}`,
  ];
  const shown = (edits ?? []).slice(0, MOST_EDITS).map(editElement);
  const aside = element("span", "aside", asides.filter(Boolean).join("; "));
  alignment.replaceChildren(element("div", "alignment", ...shown, aside));
  if (fields?.length) alignment.append(element("div", "fields", ...fields.slice(0, MOST_EDITS).map(fieldElement)));
}

byId("clear").addEventListener("click", () => {
  setRows([], 0);
  inputOf(body.rows[0]).focus();
  changed();
});
byId("add").addEventListener("click", () => addAfter(body.lastElementChild, [""]));
