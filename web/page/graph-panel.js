// One of the two graphs: a switch for each relation, the picture, and the selected node in words.

import { byId, fill, html, linkButton, svg } from "./dom.js";
import { moveCaret } from "./editor.js";
import { digits, place, whole } from "./format.js";
import { GraphCanvas } from "./graph-canvas.js";
import { Panel } from "./panel.js";
import { failureBox } from "./problems.js";
import { Failure, graphs } from "./service.js";

/** @import { Edge, Graphs, Question } from "./wire.js" */

const MAX_LISTED_EDGES = 20;

export class GraphPanel {
  #view;
  #canvas;
  #summary = html("div");
  #switches = html("fieldset", { class: "switches" });
  #selection = html("div", { class: "selection" });
  #panel;
  /** @type {string[]} */
  #relations = [];
  /** It joins every leaf to the next, which hides the rest. */
  #switchedOff = new Set(["next_token"]);
  /** The question of the graph that is shown, so that a change of launch leaves it alone. */
  #shown = "";

  /** @param {"ast" | "ir"} view */
  constructor(view) {
    this.#view = view;
    this.#panel = new Panel(view);
    this.#canvas = new GraphCanvas(view, () => this.#describeSelection());
    byId(view, HTMLElement).append(this.#summary, this.#switches, this.#canvas.element, this.#selection);
  }

  /** @param {Question} question */
  show(question) {
    const asked = { ...question, typed_launch: {} };
    if (JSON.stringify(asked) === this.#shown) {
      this.#panel.mark("fresh");
      return;
    }
    this.#panel.load((signal) => graphs(asked, this.#view, signal), (outcome) => this.#showOutcome(outcome, asked));
  }

  /**
   * @param {Graphs | Failure} outcome
   * @param {Question} asked
   */
  #showOutcome(outcome, asked) {
    for (const part of [this.#switches, this.#canvas.element, this.#selection]) part.hidden = outcome instanceof Failure;
    if (outcome instanceof Failure) {
      this.#shown = "";
      fill(this.#summary, [failureBox(outcome, () => this.#panel.isForThisQuestion && this.show(asked))]);
      return;
    }
    this.#shown = JSON.stringify(asked);
    const [graph] = outcome.kernels;
    const counts = `${whole(graph.nodes.length)} nodes and ${whole(graph.edges.length)} edges.`;
    fill(this.#summary, [html("p", { class: "note" }, `${counts} An edge is drawn when one of its ends is near the view.`)]);
    this.#relations = outcome.relations;
    this.#canvas.setGraph(graph);
    const switches = this.#relations.map((relation, lane) => this.#switch(relation, lane));
    fill(this.#switches, [html("legend", {}, "Relations"), ...switches]);
    this.#redraw();
  }

  /**
   * @param {string} relation
   * @param {number} lane
   */
  #switch(relation, lane) {
    const box = html("input", { type: "checkbox" });
    box.checked = !this.#switchedOff.has(relation);
    box.addEventListener("change", () => {
      if (box.checked) this.#switchedOff.delete(relation);
      else this.#switchedOff.add(relation);
      this.#redraw();
    });
    const line = svg("path", { class: "edge", d: "M0 4H24" });
    const sample = svg("svg", { class: `relation-${lane}`, width: 24, height: 8, "aria-hidden": "true" }, line);
    const count = this.#canvas.layout.edges.filter((edge) => edge.relation === relation).length;
    return html("label", {}, box, sample, `${relation} `, html("span", { class: "note" }, whole(count)));
  }

  #redraw() {
    this.#canvas.relations = new Map(this.#relations.map((relation, lane) => [relation, lane]));
    for (const relation of this.#switchedOff) this.#canvas.relations.delete(relation);
    this.#canvas.draw();
    this.#describeSelection();
  }

  #describeSelection() {
    const { selected, layout, relations } = this.#canvas;
    if (selected === null) {
      fill(this.#selection, [html("p", { class: "note" }, "Click a node, or use the arrow keys, to follow its edges.")]);
      return;
    }
    const node = layout.nodes[selected];
    const where = node.file ? place(node) : linkButton(place(node), () => moveCaret(node.line, node.column));
    const channels = Object.entries(node.channels).map(([name, value]) => `${name} ${digits(value)}`);
    const edges = layout.incident[selected].filter((edge) => relations.has(edge.relation));
    const unlisted = edges.length - MAX_LISTED_EDGES;
    const items = edges.slice(0, MAX_LISTED_EDGES).map((edge) => this.#edgeItem(edge, selected));
    fill(this.#selection, [
      html("p", {}, html("strong", {}, node.tokens.join(" ")), " ", node.line > 0 && where, " ", channels.join(", ")),
      html("ul", {}, ...items, unlisted > 0 && html("li", {}, `and ${whole(unlisted)} more`)),
    ]);
  }

  /**
   * @param {Edge} edge
   * @param {number} selected
   */
  #edgeItem({ from, to, relation }, selected) {
    const other = this.#canvas.layout.nodes[from === selected ? to : from];
    const follow = linkButton(other.tokens.join(" "), () => {
      this.#canvas.element.focus();
      this.#canvas.select(other.id);
    });
    return html("li", {}, `${relation} ${from === selected ? "to" : "from"} `, follow);
  }
}
