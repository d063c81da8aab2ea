// Undo and redo. A browser has one history for a whole page, so each part keeps its own instead.

import { shortcut } from "./shared.js";

const MOST_STEPS = 300;

export class History {
  #past = [];
  #future = [];
  #present;
  #run; // the kind of change that the next one may continue
  #restore;

  /** `restore` is called with an earlier or a later state when the keys are pressed in `part`. */
  constructor(part, restore) {
    this.#restore = restore;
    part.addEventListener("keydown", (event) => {
      const letter = shortcut(event);
      if (/^(Arrow|Home|End)/.test(event.key)) this.#run = null;
      if (letter === "z" || letter === "y") this.#travel(event, letter === "z" && !event.shiftKey);
    });
    part.addEventListener("pointerdown", () => (this.#run = null));
    part.addEventListener("beforeinput", (event) => {
      if (event.inputType.startsWith("history")) this.#travel(event, event.inputType === "historyUndo");
    });
  }

  begin(state) {
    this.#present = state;
  }

  /** The state after a change. A typed word, or a run of deletions, is one step. */
  record(state, event) {
    const kind = event?.inputType ?? "";
    const run = /^(insertText|insertCompositionText|deleteContent)/.test(kind) ? kind : null;
    if (!run || run !== this.#run) this.#past = [...this.#past.slice(-MOST_STEPS), this.#present];
    this.#run = event?.data === " " ? null : run;
    this.#present = state;
    this.#future = [];
  }

  #travel(event, back) {
    event.preventDefault();
    const [from, to] = back ? [this.#past, this.#future] : [this.#future, this.#past];
    if (!from.length) return;
    to.push(this.#present);
    this.#present = from.pop();
    this.#run = null;
    this.#restore(this.#present);
  }
}
