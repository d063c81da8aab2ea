// Which change asks the server for what, and the diagnostics.

import "./assist.js";
import { diagram } from "./diagram.js";
import { editor } from "./editor.js";
import { open, save } from "./file.js";
import { ask, byId, download, element, forget, notify, server, shortcut, sleep } from "./shared.js";
import { trials } from "./trials.js";

const area = editor.area;
const HEAD_START = 60; // milliseconds for which the diagnostics have the processor to themselves
let sound = null; // the latest text that loads
let findings = [];
let heads = []; // of each class and rule: [offset, class, nonterminal]
let lastView = null;
let example = null; // the text of an example that has just been opened

async function edited() {
  const text = area.value;
  forget("colours", "diagram", "verdicts", "trials", "descriptions");
  lastView = null;
  if (!text.trim()) {
    forget("check");
    report({ findings: [] });
    summarise("Write a rule, or open an example", "");
    return showHelp(true);
  }
  const checking = ask("check", { text });
  const colouring = colour(text, checking);
  const verdict = await checking;
  if (!verdict) return;
  report(verdict);
  byId("seeing").classList.toggle("stale", !verdict.loads);
  if (!verdict.loads) return;
  sound = text;
  forget("verdicts", "trials");
  listClasses(verdict.classes.map(([name]) => name));
  trials.begin(verdict.examples, verdict.padding);
  if (text === example) trials.replace(verdict.examples);
  example = null;
  if (!isHelpWanted) showHelp(false);
  trials.outdate();
  await colouring;
  if (text !== area.value) return;
  await Promise.all([classify(), draw()]);
  if (text === area.value) describe();
}

let isHelpWanted = false; // rather than shown because the text is empty

async function showHelp(shown) {
  byId("card").hidden = !shown;
  byId("help").ariaExpanded = shown;
  if (!shown || byId("examples").children.length) return;
  const answer = await ask("examples");
  const buttons = Object.entries(answer?.texts ?? {}).map(([name, text]) => {
    const button = Object.assign(element("button", "", name), { title: text.split("\n")[0].replace("# ", "") });
    button.addEventListener("click", () => {
      example = text;
      isHelpWanted = false;
      showHelp(false);
      editor.replace(text);
      editor.reveal(0, 0);
    });
    return button;
  });
  byId("examples").replaceChildren(...buttons);
}

async function colour(text, checking) {
  await Promise.race([checking, sleep(HEAD_START)]);
  const answer = text === area.value && (await ask("colours", { text }));
  if (!answer?.stretches) return;
  heads = answer.heads;
  editor.colour(answer.stretches);
}

function summarise(text, mood) {
  Object.assign(byId("summary"), { textContent: text, className: mood });
}

/** A message, with what it has in backquotes as code. */
const prose = (text) => text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? element("code", "", part) : part));

function report(verdict) {
  findings = verdict.findings ?? [{ severity: "error", message: verdict.error, place: "", start: 0, end: 0 }];
  const items = findings.map(({ severity, place, message, mend, start, end }) => {
    const parts = [element("span", "place", place), " ", element("b", severity, severity), " ", ...prose(message)];
    const button = element("button", "", ...parts, element("span", "mend", ...prose(mend ?? "")));
    button.addEventListener("click", () => editor.reveal(start, end));
    return element("li", "", button);
  });
  byId("findings").replaceChildren(...items);
  showClasses(verdict.classes ?? []);
  const counts = ["error", "warning"]
    .map((kind) => [kind, findings.filter((each) => each.severity === kind).length])
    .filter(([, count]) => count);
  const counted = counts.map(([kind, count]) => `${count} ${kind}${count > 1 ? "s" : ""}`);
  summarise(counted.join(", ") || `No problems; decide ${verdict.rule}`, counts[0]?.[0] ?? "good");
  editor.mark(findings.map(({ start, end, severity }) => [start, end, severity]));
}

function showClasses(classes) {
  const described = ([name, notes]) => [
    element("dt", "", name),
    element("dd", "", ...notes.map((note) => element("div", "", ...prose(note)))),
  ];
  byId("classes").replaceChildren(...classes.flatMap(described));
}

async function describe() {
  if (!byId("details").checked) return;
  const answer = await ask("descriptions", { text: sound });
  if (answer) showClasses(answer.classes ?? [["", [answer.error]]]);
}

function listClasses(names) {
  const menu = byId("shown");
  const choices = [["Automatic", "auto"], ["All classes", "all"], ...names.map((name) => [name, `class ${name}`])];
  const values = choices.map(([, value]) => value);
  if (values.join("\n") === [...menu.options].map((option) => option.value).join("\n")) return;
  const chosen = menu.value;
  menu.replaceChildren(...choices.map(([text, value]) => new Option(text, value)));
  menu.value = values.includes(chosen) ? chosen : "auto";
}

let followsCursor = false; // rather than the chosen trial string

function view() {
  const lineEnd = (area.value + "\n").indexOf("\n", area.selectionStart);
  const [, atCursor = "", near = ""] = (followsCursor && heads.findLast(([at]) => at <= lineEnd)) || [];
  const [, shown, name] = byId("shown").value.match(/^(\w*) ?(.*)$/s);
  const strings = [trials.chosen()].filter((each) => each !== undefined);
  return { text: sound, shown, name: name || atCursor, near, strings, step: diagram.step, form: byId("form").value, whole: byId("whole").checked };
}

async function draw() {
  if (sound === null) return;
  const fields = view();
  if (JSON.stringify(fields) === lastView) return;
  lastView = JSON.stringify(fields);
  let answer = await ask("diagram", fields);
  // A trial string that takes too long should not cost the picture.
  if (answer?.error && !["tree", "run"].includes(fields.form)) answer = await ask("diagram", { ...fields, strings: [] });
  if (answer) diagram.show(answer);
}

/** Classes come first, and then an alignment at a time, so that a slow string costs only its own. */
async function classify() {
  if (sound === null) return;
  forget("verdicts", "trials");
  const text = sound;
  const undecided = trials.pending("undecided");
  const groups = undecided.length ? [undecided] : [];
  for (const strings of groups) {
    const answer = await ask("verdicts", { text, strings });
    if (!answer || answer.gone) return;
    if (answer.error && strings.length > 1) groups.push(...strings.map((each) => [each]));
    else trials.show("undecided", strings, answer);
  }
  for (const string of trials.pending("waiting")) {
    const answer = await ask("trials", { text, strings: [string] });
    if (!answer || answer.gone) return;
    trials.show("waiting", [string], answer);
    if (string === trials.chosen()) diagram.showStep();
  }
}

async function downloadPicture(format) {
  if (sound === null) return;
  const answer = await ask("download", { ...view(), format });
  if (!answer || answer.gone) return;
  notify(answer.error ?? "");
  if (answer.error) return;
  download(answer.name, Uint8Array.from(atob(answer.data), (char) => char.charCodeAt(0)));
}

async function format() {
  const text = area.value;
  const answer = await ask("formatted", { text });
  if (!answer || answer.gone || text !== area.value) return;
  notify(answer.error ? `Not formatted: ${answer.error.split("\n")[0]}` : "");
  if (!answer.error) editor.replace(answer.text);
}

function nextFinding() {
  const next = findings.find(({ start }) => start > area.selectionStart) ?? findings[0];
  if (next) editor.reveal(next.start, next.end);
}

function followTrial() {
  followsCursor = false;
  diagram.step = -1;
  draw();
}

function followCursor() {
  if (document.activeElement !== area) return;
  followsCursor = true;
  if (area.value === sound) draw();
}

function typed() {
  followsCursor = true;
  if (byId("notice-text").textContent.startsWith("Not formatted")) notify("");
  edited();
}

// Capturing comes first, so the server works while the page repaints.
area.addEventListener("input", typed, { capture: true });
for (const type of ["keyup", "click"]) area.addEventListener(type, followCursor);
diagram.addEventListener("step", () => {
  followsCursor = false;
  draw();
});
trials.addEventListener("choose", followTrial);
trials.addEventListener("change", () => {
  classify();
  followTrial();
});
byId("rows").addEventListener("focusin", () => followsCursor && followTrial());
for (const id of ["shown", "form", "whole"]) byId(id).addEventListener("change", draw);
for (const button of document.querySelectorAll("[data-format]")) {
  button.addEventListener("click", () => downloadPicture(button.dataset.format));
}
byId("help").addEventListener("click", () => {
  isHelpWanted = byId("card").hidden;
  showHelp(isHelpWanted);
  if (isHelpWanted) byId("card").scrollIntoView({ block: "nearest" });
});
server.addEventListener("healed", edited);
server.addEventListener("waiting", ({ detail: status }) => {
  if (!status) summarise("The server does not answer", "error");
  else summarise(status.compiling ? "Working… The first use compiles kernels, once." : "Working…", "");
});
byId("details").addEventListener("change", edited);
byId("format").addEventListener("click", format);
addEventListener("focus", () => !area.readOnly && /\bimport\b/.test(area.value) && edited());
addEventListener("keydown", (event) => {
  const inTrial = byId("rows").contains(event.target);
  if (shortcut(event) === "s") save();
  else if (event.altKey && event.shiftKey && event.code === "KeyF") format();
  else if (event.key === "F8") nextFinding();
  else if (inTrial && event.key === "PageDown") diagram.move(1);
  else if (inTrial && event.key === "PageUp") diagram.move(-1);
  else return;
  event.preventDefault();
});

if (await open()) {
  area.focus();
  edited();
}
