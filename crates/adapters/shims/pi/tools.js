// Tells toolgate which tools Pi has, and takes the denied ones from the model's list.

/** @import { ExtensionAPI } from "@earendil-works/pi-coding-agent" */

export class Tools {
  #pi;
  /** @type {string[]} Active but for toolgate. They come back when the policy or the agent changes. */
  #hidden = [];

  /** @param {ExtensionAPI} pi */
  constructor(pi) {
    this.#pi = pi;
  }

  list() {
    const active = new Set([...this.#pi.getActiveTools(), ...this.#hidden]);
    return this.#pi.getAllTools().map(({ name, namespace }) => ({
      name,
      active: active.has(name),
      server: namespace?.aliases?.[0],
    }));
  }

  /** @param {string[]} denied */
  hide(denied) {
    const active = this.#pi.getActiveTools();
    const wanted = [...new Set([...active, ...this.#hidden])];
    const shown = wanted.filter((name) => !denied.includes(name));
    this.#hidden = wanted.filter((name) => denied.includes(name));
    if (shown.join() !== active.join()) this.#pi.setActiveTools(shown);
  }
}
