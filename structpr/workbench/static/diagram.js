// The picture, which the server draws with its marks; its zoom; and the steps of a trial string.

import { byId, element } from "./shared.js";
import { trials } from "./trials.js";

const frame = byId("picture");
// In a shadow tree, a picture's own styles and ids stay apart from the page's.
const canvas = frame.attachShadow({ mode: "open" });
const STYLE = `
  svg { margin: auto; filter: var(--picture); background: none; }
  .graph > polygon:first-of-type { fill: none; }
`;
const READABLE = 0.95; // the scale at which small print, of 11 points, has over 10 pixels
const LARGEST_FIT = 1.5;
const ZOOM_STEP = 1.25;
const slider = byId("step");
let drawn = null;
let zoom = null; // the scale that the user has chosen
let steps = []; // their texts, from the start on
let against; // the class that they belong to

const picture = () => canvas.querySelector("svg");

function fittingScale() {
  const { width, height } = picture().viewBox.baseVal;
  return Math.min((frame.offsetWidth - 18) / width, (frame.offsetHeight - 18) / height, LARGEST_FIT);
}

const scale = () => zoom ?? Math.max(READABLE, fittingScale());

function resize() {
  if (!picture()) return;
  const { width, height } = picture().viewBox.baseVal;
  Object.assign(picture().style, { width: `${width * scale()}px`, height: `${height * scale()}px` });
}

/** The middle of the view stays where it is. */
function zoomTo(next) {
  const before = scale();
  zoom = Math.min(4, Math.max(0.02, next));
  const left = ((frame.scrollLeft + frame.clientWidth / 2) * zoom) / before - frame.clientWidth / 2;
  const top = ((frame.scrollTop + frame.clientHeight / 2) * zoom) / before - frame.clientHeight / 2;
  resize();
  frame.scrollTo(left, top);
}

/** Bring the marked node, or else the start, into view without scrolling the page. */
function follow() {
  const box = (canvas.querySelector(".current") ?? canvas.getElementById("state-0"))?.getBoundingClientRect();
  if (!box) return;
  const view = frame.getBoundingClientRect();
  if (box.left < view.left || box.right > view.left + frame.clientWidth) {
    frame.scrollLeft += (box.left + box.right - view.left - view.right) / 2;
  }
  if (box.top < view.top || box.bottom > view.top + frame.clientHeight) {
    frame.scrollTop += (box.top + box.bottom - view.top - view.bottom) / 2;
  }
}

function place(svg, isAnother) {
  if (svg === drawn) return;
  drawn = svg;
  const { scrollLeft, scrollTop } = frame;
  canvas.replaceChildren(element("style", "", STYLE));
  if (!svg) return;
  canvas.append(new DOMParser().parseFromString(svg, "image/svg+xml").documentElement);
  if (isAnother) zoom = null;
  resize();
  frame.scrollTo(isAnother ? 0 : scrollLeft, isAnother ? 0 : scrollTop);
  follow();
}

function showStep() {
  const last = Math.max(0, steps.length - 1);
  const step = diagram.step < 0 ? last : Math.min(diagram.step, last);
  slider.max = last;
  slider.value = step;
  const text = steps.length ? `${step} of ${last}: ${steps[step]}` : "";
  byId("step-text").textContent = text;
  slider.setAttribute("aria-valuetext", text);
  trials.markStep(step, against);
}

/** What a machine holds at the step: its input, its stack, its tapes, its output. */
function showStrips(strips) {
  const strip = ([name, cells]) => [
    element("dt", "", name),
    element("dd", "", ...cells.map(([text, look]) => element("span", look, text))),
  ];
  byId("strips").replaceChildren(...strips.flatMap(strip));
}

function goTo(step) {
  diagram.step = step;
  showStep();
  diagram.dispatchEvent(new Event("step"));
}

/** Fires "step" when the picture must be drawn for another step. */
export const diagram = Object.assign(new EventTarget(), {
  step: -1, // which stands for the last
  showStep,

  show(answer) {
    const caption = answer.error ?? answer.caption;
    const isAnother = caption.split(",")[0] !== byId("caption").textContent.split(",")[0];
    byId("caption").textContent = caption;
    byId("whole-choice").hidden = !(answer.partial || byId("whole").checked);
    steps = answer.steps ?? [];
    against = answer.against;
    showStep();
    showStrips(answer.strips ?? []);
    place(answer.svg, isAnother);
  },

  /** One step on or back. After the last step comes the first. */
  move(by) {
    if (steps.length) goTo((Number(slider.value) + by + steps.length) % steps.length);
  },
});

new ResizeObserver(() => {
  resize();
  follow();
}).observe(frame, { box: "border-box" });
byId("fit").addEventListener("click", () => picture() && zoomTo(fittingScale()));
byId("zoom-in").addEventListener("click", () => picture() && zoomTo(scale() * ZOOM_STEP));
byId("zoom-out").addEventListener("click", () => picture() && zoomTo(scale() / ZOOM_STEP));
frame.addEventListener("wheel", (event) => {
  if (!event.ctrlKey || !picture()) return;
  event.preventDefault();
  zoomTo(scale() * ZOOM_STEP ** (-event.deltaY / 100));
});
frame.addEventListener("pointermove", (event) => {
  if (event.pointerType !== "mouse" || event.buttons !== 1) return;
  frame.scrollBy(-event.movementX, -event.movementY);
});
slider.addEventListener("input", () => goTo(Number(slider.value)));
trials.addEventListener("step", (event) => goTo(event.detail));
byId("back").addEventListener("click", () => diagram.move(-1));
byId("forward").addEventListener("click", () => diagram.move(1));
