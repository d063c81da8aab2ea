// The picture, and the steps of a trial string on it.

import { byId, element } from "./shared.js";
import { trials } from "./trials.js";

// In a shadow tree, a picture's own styles and ids stay apart from the page's.
const canvas = byId("picture").attachShadow({ mode: "open" });
const STYLE = `
  svg { margin: auto; filter: var(--picture); background: none; }
  :host(.fit) svg { width: 100%; height: 100%; }
  .graph > polygon:first-of-type { fill: none; }
  .passed :is(ellipse, path, polygon) { stroke: #0b5fc4; stroke-width: 1.8; }
  .edge.passed polygon { fill: #0b5fc4; }
  .node.current :is(ellipse, path, polygon) { fill: #ffd76a; stroke-width: 2.6; }
  .edge.current :is(path, polygon) { stroke-width: 3.4; }
  .passed.repair :is(ellipse, path, polygon) { stroke: #c0202c; }
  .edge.passed.repair polygon { fill: #c0202c; }
`;
const LARGEST_SCALE = 1.5;
const slider = byId("step");
let drawn = null;
let steps = []; // from the start on: {text, nodes: the ids of those entered in the step, repair}
let against; // the class that they belong to
let wanted = Infinity;

function place(svg) {
  if (svg === drawn) return;
  drawn = svg;
  canvas.replaceChildren(element("style", "", STYLE));
  if (!svg) return;
  const picture = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
  canvas.append(picture);
  const { width, height } = picture.viewBox.baseVal;
  picture.style.maxWidth = `${width * LARGEST_SCALE}px`;
  picture.style.maxHeight = `${height * LARGEST_SCALE}px`;
}

function showStep() {
  const step = Math.max(0, Math.min(wanted, steps.length - 1));
  slider.max = Math.max(0, steps.length - 1);
  slider.value = step;
  const text = steps.length ? `${step} of ${steps.length - 1}: ${steps[step].text}` : "";
  byId("step-text").textContent = text;
  slider.setAttribute("aria-valuetext", text);
  trials.markStep(step, against);

  // Graphviz titles each arc with the titles of its two states.
  const titleOf = (part) => part?.querySelector("title")?.textContent;
  const arcs = Map.groupBy(canvas.querySelectorAll(".edge"), titleOf);
  for (const part of canvas.querySelectorAll(".passed")) part.classList.remove("passed", "current", "repair");
  let node = null;
  steps.slice(0, step + 1).forEach(({ nodes, repair }, index) => {
    for (const id of nodes) {
      const next = canvas.getElementById(id);
      for (const arc of arcs.get(`${titleOf(node)}->${titleOf(next)}`) ?? []) {
        arc.classList.add("passed");
        arc.classList.toggle("current", index === step);
        arc.classList.toggle("repair", repair);
      }
      node = next;
      node?.classList.add("passed");
    }
  });
  node?.classList.add("current", ...(steps[step].repair ? ["repair"] : []));
  if (!byId("fit").checked) node?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function goTo(step) {
  wanted = step;
  showStep();
}

export const diagram = {
  show(answer) {
    place(answer.svg);
    byId("caption").textContent = answer.error ?? answer.caption;
    byId("whole-choice").hidden = !(answer.partial || byId("whole").checked);
    steps = answer.steps ?? [];
    against = answer.against;
    showStep();
  },

  showStep,

  /** The next string is shown at its end. */
  rewind() {
    wanted = Infinity;
  },

  /** One step on or back. After the last step comes the first. */
  move(by) {
    if (steps.length) goTo((Number(slider.value) + by + steps.length) % steps.length);
  },
};

const fit = () => byId("picture").classList.toggle("fit", byId("fit").checked);
fit();
byId("fit").addEventListener("change", fit);
slider.addEventListener("input", () => goTo(Number(slider.value)));
trials.addEventListener("step", (event) => goTo(event.detail));
byId("back").addEventListener("click", () => diagram.move(-1));
byId("forward").addEventListener("click", () => diagram.move(1));
