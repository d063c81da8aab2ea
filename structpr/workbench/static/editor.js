// A text area over a coloured copy of its text. Colours and faults are ranges: [start, end, class].

import { History } from "./history.js";
import { byId, element } from "./shared.js";

const area = byId("text");
const paint = byId("paint");
const LINE_HEIGHT = 20;
const GUTTER = 52;
const MARGIN = 24; // pixels that stay in view round the cursor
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
  paint.style.setProperty("--scrolled", `${area.scrollLeft}px`);
}

const ruler = element("canvas").getContext("2d");

/** Where the character at an offset begins, in pixels from the corner of the whole text. */
function pointAt(offset) {
  const lines = area.value.slice(0, offset).split("\n");
  ruler.font = `13px ${getComputedStyle(area).fontFamily}`;
  const { width } = ruler.measureText(lines.at(-1).replaceAll("\t", "    "));
  return { x: GUTTER + width, y: 8 + (lines.length - 1) * LINE_HEIGHT };
}

/** Browsers scroll to the cursor only when they have moved it themselves. */
function showCursor() {
  const { x, y } = pointAt(area.selectionStart);
  const between = (least, value, most) => Math.min(Math.max(least, value), most);
  area.scrollLeft = between(x + 4 * MARGIN - area.clientWidth, area.scrollLeft, x - GUTTER - MARGIN);
  area.scrollTop = between(y + LINE_HEIGHT + MARGIN - area.clientHeight, area.scrollTop, y - MARGIN);
}

/** Replace a stretch as one step, and leave the cursor after it. */
function type(text, start = area.selectionStart, end = area.selectionEnd) {
  area.setRangeText(text, start, end, "end");
  area.dispatchEvent(new Event("input"));
  showCursor();
}

const history = new History(area, (text) => {
  const [head, tail] = shared(area.value, text);
  area.setRangeText(text.slice(head, text.length - tail), head, area.value.length - tail, "end");
  area.dispatchEvent(new InputEvent("input", { inputType: "historyUndo" }));
  showCursor();
});

area.addEventListener("input", (event) => {
  if (event.inputType !== "historyUndo") history.record(area.value, event);
  followEdit();
});
area.addEventListener("scroll", followScroll);
area.addEventListener("keydown", (event) => {
  if (event.defaultPrevented || event.isComposing || area.readOnly) return;
  if (event.key !== "Enter" && event.key !== "}") return;
  const line = area.value.slice(0, area.selectionStart).split("\n").pop();
  if (event.key === "Enter") type("\n" + line.match(/^[ \t]*/)[0] + (/\{\s*$/.test(line) ? "  " : ""));
  else if (/^[ \t]+$/.test(line)) type("}", area.selectionStart - line.match(/( {1,2}|\t)$/)[0].length);
  else return;
  event.preventDefault();
});

export const editor = {
  area,
  type,

  windowPoint(offset) {
    const { x, y } = pointAt(offset);
    const { left, top } = area.getBoundingClientRect();
    return { x: left + x - area.scrollLeft, y: top + y - area.scrollTop };
  },

  /** The offset of the character at a point of the window, or null if there is none. */
  offsetAt(x, y) {
    const origin = editor.windowPoint(0);
    const lines = area.value.split("\n");
    const row = Math.floor((y - origin.y) / LINE_HEIGHT);
    let offset = lines.slice(0, row).reduce((sum, line) => sum + line.length + 1, 0);
    let right = origin.x;
    for (const char of lines[row] ?? "") {
      right += ruler.measureText(char.replace("\t", "    ")).width;
      if (right > x) return offset;
      offset += char.length;
    }
    return null;
  },

  open(text) {
    area.value = text;
    area.readOnly = false;
    history.begin(text);
    area.setSelectionRange(0, 0);
    followEdit();
  },

  /** Another text, with the cursor left on its line and in its column. */
  replace(text) {
    if (text === area.value) return;
    const { scrollTop, selectionStart } = area;
    const before = area.value.slice(0, selectionStart).split("\n");
    area.focus();
    type(text, 0, area.value.length);
    const lines = text.split("\n", before.length);
    const cursor = lines.join("\n").length - Math.max(0, lines.at(-1).length - before.at(-1).length);
    area.setSelectionRange(cursor, cursor);
    area.scrollTop = scrollTop;
    showCursor();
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
    showCursor();
  },
};
