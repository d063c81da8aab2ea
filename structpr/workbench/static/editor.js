// A text area over a coloured copy of its text. Colours and faults are ranges: [start, end, class].

import { byId, element } from "./shared.js";

const area = byId("text");
const paint = byId("paint");
const LINE_HEIGHT = 20;
let painted = ""; // the text that the ranges refer to
let colours = [];
let faults = [];

/** The lengths of the start and of the end that two sequences share. */
function shared(old, now) {
  const most = Math.min(old.length, now.length);
  let head = 0;
  let tail = 0;
  while (head < most && old[head] === now[head]) head++;
  while (tail < most - head && old[old.length - 1 - tail] === now[now.length - 1 - tail]) tail++;
  return [head, tail];
}

/** Until the server answers, ranges move with the text round them. */
function followEdit() {
  const [head, tail] = shared(painted, area.value);
  const shift = area.value.length - painted.length;
  const moved = (at) => (at < head ? at : at >= painted.length - tail ? at + shift : head);
  const follow = (ranges) => ranges.map(([start, end, kind]) => [moved(start), moved(end), kind]);
  [colours, faults] = [follow(colours), follow(faults)];
  painted = area.value;
  repaint();
}

/** For each line, its pieces: [text, class]. */
function linePieces() {
  const roles = new Array(painted.length + 1).fill("");
  for (const [start, end, role] of colours) roles.fill(role, start, end);
  for (const [start, end, severity] of faults) {
    for (let at = start; at < Math.max(end, start + 1); at++) roles[at] += ` ${severity}`;
  }
  let offset = 0;
  return painted.split("\n").map((line) => {
    const pieces = [];
    for (let from = 0, to = 1; from <= line.length; to++) {
      if (to <= line.length && roles[offset + to] === roles[offset + from]) continue;
      pieces.push([line.slice(from, to) || " ", roles[offset + from]]);
      from = to;
    }
    offset += line.length + 1;
    return pieces;
  });
}

let keys = [];

/** Only the lines that differ are made anew. */
function repaint() {
  const lines = linePieces();
  const now = lines.map((pieces) => pieces.join("\n"));
  const [head, tail] = shared(keys, now);
  const old = [...paint.children];
  for (const row of old.slice(head, old.length - tail)) row.remove();
  const rows = document.createDocumentFragment();
  for (const pieces of lines.slice(head, lines.length - tail)) {
    const worst = ["error", "warning"].find((each) => pieces.some(([, role]) => role.includes(each)));
    const row = rows.appendChild(element("div", worst && `has-${worst}`));
    for (const [text, role] of pieces) row.append(role ? element("span", role, text) : text);
  }
  paint.insertBefore(rows, old[old.length - tail] ?? null);
  keys = now;
}

function followScroll() {
  paint.style.translate = `${-area.scrollLeft}px ${-area.scrollTop}px`;
}

/** Change the text as typing would, so that the browser can undo it. */
function type(text) {
  if (document.execCommand(text ? "insertText" : "delete", false, text)) return;
  area.setRangeText(text, area.selectionStart, area.selectionEnd, "end");
  area.dispatchEvent(new Event("input"));
}

area.addEventListener("input", followEdit);
area.addEventListener("scroll", followScroll);
area.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || area.readOnly) return;
  const line = area.value.slice(0, area.selectionStart).split("\n").pop();
  event.preventDefault();
  type("\n" + line.match(/^[ \t]*/)[0] + (/\{\s*$/.test(line) ? "  " : ""));
});

export const editor = {
  area,

  open(text) {
    area.value = text;
    area.readOnly = false;
    area.setSelectionRange(0, 0);
    followEdit();
  },

  /** Another text, with the cursor left on its line. */
  replace(text) {
    if (text === area.value) return;
    const { scrollTop, selectionStart } = area;
    const line = area.value.slice(0, selectionStart).split("\n").length;
    area.focus();
    area.select();
    type(text);
    const cursor = text.split("\n", line).join("\n").length;
    area.setSelectionRange(cursor, cursor);
    area.scrollTop = scrollTop;
  },

  colour(ranges) {
    colours = ranges;
    repaint();
  },

  mark(ranges) {
    if (!faults.length && !ranges.length) return;
    faults = ranges;
    repaint();
  },

  reveal(start, end) {
    area.focus();
    area.setSelectionRange(start, end);
    const line = area.value.slice(0, start).split("\n").length;
    area.scrollTop = line * LINE_HEIGHT - area.clientHeight / 2;
  },
};
