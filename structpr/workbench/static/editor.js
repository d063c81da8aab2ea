// A text area over a coloured copy of its text. Colours and faults are ranges: [start, end, class].

import { History } from "./history.js";
import { byId, element } from "./shared.js";

const area = byId("text");
const paint = byId("paint");
const LINE_HEIGHT = 20;
const GUTTER = 52;
const MARGIN = 24; // pixels that stay in view round the cursor
let painted = ""; // the text that the ranges refer to
let lines = [""];
let colours = [];
let faults = [];

const lineStart = (row) => lines.slice(0, row).reduce((sum, line) => sum + line.length + 1, 0);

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
  const text = area.value;
  const [head, tail] = shared(painted, text);
  const shift = text.length - painted.length;
  const moved = (at) => (at < head ? at : at >= painted.length - tail ? at + shift : head);
  const follow = (ranges) => ranges.map(([start, end, kind]) => [moved(start), moved(end), kind]);
  [colours, faults] = [follow(colours), follow(faults)];
  painted = text;
  lines = text.split("\n");
  repaint();
}

/** The class of each character of a stretch, and of the one after it. */
function rolesBetween(from, to) {
  const roles = new Array(to - from + 1).fill("");
  const within = (ranges) => ranges.filter(([start, end]) => start <= to && end >= from);
  for (const [start, end, role] of within(colours)) roles.fill(role, Math.max(0, start - from), end - from);
  for (const [start, end, severity] of within(faults)) {
    const stop = Math.min(Math.max(end, start + 1), to + 1);
    for (let at = Math.max(start, from); at < stop; at++) roles[at - from] += ` ${severity}`;
  }
  return roles;
}

function paintedLine(line, roles) {
  const worst = ["error", "warning"].find((each) => roles.some((role) => role.includes(each)));
  const row = element("div", worst && `has-${worst}`);
  for (let from = 0, to = 1; from <= line.length; to++) {
    if (to <= line.length && roles[to] === roles[from]) continue;
    const text = line.slice(from, to) || " ";
    row.append(roles[from] ? element("span", roles[from], text) : text);
    from = to;
  }
  return row;
}

/** Only the lines in view are painted, so a long text costs no more than a short one. */
function repaint() {
  const first = Math.max(0, Math.floor(area.scrollTop / LINE_HEIGHT) - 1);
  const shown = lines.slice(first, first + Math.ceil(area.clientHeight / LINE_HEIGHT) + 2);
  const from = lineStart(first);
  const roles = rolesBetween(from, from + shown.join("\n").length);
  paint.replaceChildren(...shown.map((line) => paintedLine(line, roles.splice(0, line.length + 1))));
  paint.style.counterReset = `line ${first}`;
  paint.style.translate = `${-area.scrollLeft}px ${first * LINE_HEIGHT - area.scrollTop}px`;
  paint.style.setProperty("--scrolled", `${area.scrollLeft}px`);
}

const ruler = element("canvas").getContext("2d");

/** Where the character at an offset begins, in pixels from the corner of the whole text. */
function pointAt(offset) {
  const before = area.value.slice(0, offset).split("\n");
  ruler.font = `13px ${getComputedStyle(area).fontFamily}`;
  const { width } = ruler.measureText(before.at(-1).replaceAll("\t", "    "));
  return { x: GUTTER + width, y: 8 + (before.length - 1) * LINE_HEIGHT };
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
area.addEventListener("scroll", repaint);
new ResizeObserver(repaint).observe(area);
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
    const row = Math.floor((y - origin.y) / LINE_HEIGHT);
    let offset = lineStart(row);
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
    const kept = lines.slice(0, before.length);
    const cursor = kept.join("\n").length - Math.max(0, kept.at(-1).length - before.at(-1).length);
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
