// One view's picture.

import cytoscape from "../vendor/cytoscape/cytoscape.esm.min.js";
import { RADIUS } from "./layout.js";
import { STYLE, edgeLook } from "./look.js";

const MARGIN = { x: 38, y: 22 }; // for the names
const MOST_TYPED = 14; // with more edges of its own, a node has no room for their types

export class Drawing {
  #cy;
  #nodes = new Map();
  #edges = new Map();
  #fitted = 1;
  #following = false;
  #last = { zoom: 1, x: 0, y: 0 };

  /** `on` has `edge(key)`, `node(id)`, `point(target, position)` and `move(camera)`. */
  constructor(container, on, signal) {
    const cy = (this.#cy = cytoscape({
      container,
      style: STYLE,
      layout: { name: "preset" },
      autoungrabify: true,
      autounselectify: true,
      boxSelectionEnabled: false,
      userZoomingEnabled: false, // the wheel scrolls the page
      pixelRatio: Math.max(2, devicePixelRatio),
    }));
    cy.on("tap", "edge", ({ target }) => on.edge(target.data("key")));
    cy.on("tap", "node", ({ target }) => on.node(target.data("node")));
    cy.on("mouseover", "node, edge", ({ target, originalEvent }) => {
      container.classList.toggle("pointing", !target.hasClass("middle"));
      on.point({ key: target.data("key"), node: target.data("node") }, originalEvent);
    });
    const leave = () => {
      container.classList.remove("pointing");
      on.point(null);
    };
    cy.on("mouseout", "node, edge", leave);
    cy.on("viewport", () => this.#following || on.move(this.camera));
    container.addEventListener("pointerleave", leave);
    // Cytoscape remembers where its container was, and text above may have moved it.
    container.addEventListener("pointerenter", () => cy.resize());
    const resizes = new ResizeObserver(() => this.#fit());
    resizes.observe(container);
    signal.addEventListener("abort", () => {
      resizes.disconnect();
      cy.destroy();
    });
  }

  show({ places, radii }, edges) {
    const cy = this.#cy;
    const ids = new Map([...places.keys()].map((id, i) => [id, `n${i}`])); // ours may be any text
    const scale = Math.min(1, Math.sqrt(20 / edges.length));
    cy.elements().remove();
    cy.add(radii.map((radius) => ({ classes: "ring", data: { size: 2 * radius }, position: { x: 0, y: 0 } })));
    const nodes = cy.add([...places.values()].map((place) => nodeElement(place, ids.get(place.id))));
    const named = edges.filter((edge) => edge.hop === 1).length <= MOST_TYPED;
    const lines = cy.add(edges.map(({ key, source, target, hop, direction, types = [] }) => {
      const head = (way) => (direction === way || direction === "both" ? "triangle" : "none");
      const marks = { farHead: head("backward"), nearHead: head("forward"), types: named && hop === 1 ? types.join(", ") : "" };
      const ends = { source: ids.get(source), target: ids.get(target) };
      const bent = bend(places.get(source), places.get(target));
      return { data: { key, ...ends, ...marks, scale, bend: bent, gap: places.get(target).distance ? 0 : 5, ...edgeLook(0, scale) } };
    }));
    this.#nodes = new Map(nodes.map((node) => [node.data("node"), node]));
    this.#edges = new Map(lines.map((line) => [line.data("key"), line]));
  }

  /** `lookOf(key)` gives an edge's `weight` and `state`: positive, negative, removed or absent. */
  paint(lookOf) {
    this.#cy.batch(() => {
      const present = new Set();
      for (const [key, line] of this.#edges) {
        const { state, weight } = lookOf(key);
        line.classes(state).data(edgeLook(weight, line.data("scale")));
        if (state === "positive" || state === "negative") present.add(line.data("source")).add(line.data("target"));
      }
      for (const node of this.#nodes.values()) {
        node.toggleClass("absent", !present.has(node.id()) && !node.hasClass("middle"));
      }
    });
  }

  stress(target) {
    this.#cy.elements(".stressed").removeClass("stressed");
    const line = this.#edges.get(target?.key);
    (line?.union(line.connectedNodes()) ?? this.#nodes.get(target?.node))?.addClass("stressed");
  }

  /** In terms that do not depend on the picture's size: a zoom from 1, and the point in the middle. */
  get camera() {
    const [cy, pan, zoom] = [this.#cy, this.#cy.pan(), this.#cy.zoom()];
    return { zoom: zoom / this.#fitted, x: (cy.width() / 2 - pan.x) / zoom, y: (cy.height() / 2 - pan.y) / zoom };
  }

  set camera({ zoom, x, y }) {
    const [cy, level] = [this.#cy, zoom * this.#fitted];
    this.#following = true;
    cy.viewport({ zoom: level, pan: { x: cy.width() / 2 - x * level, y: cy.height() / 2 - y * level } });
    cy.userPanningEnabled(zoom > 1.001); // until then, a finger scrolls the page
    this.#following = false;
    this.#last = { zoom, x, y };
  }

  #fit() {
    const cy = this.#cy.resize();
    if (!cy.width()) return;
    this.#fitted = Math.min(cy.width() / (RADIUS + MARGIN.x), cy.height() / (RADIUS + MARGIN.y)) / 2;
    this.camera = this.#last;
  }
}

function nodeElement({ id, x, y, angle, size, named, distance, colour, shape, hollow }, ownId) {
  const side = (part, less, more) => (Math.abs(part) < 0.45 ? "center" : part < 0 ? less : more);
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const name = { name: named ? id : "", across: side(cos, "left", "right"), down: side(sin, "top", "bottom") };
  return {
    classes: distance ? "member" : "member middle",
    position: { x, y },
    data: { id: ownId, node: id, size, rim: Math.min(0.7, size / 16), colour, shape, hollow, ...name, dx: 2 * cos, dy: 2 * sin },
  };
}

/** A straight line that passes the middle would look like one of the node's own edges. */
function bend(from, to) {
  if (!to.distance) return 0;
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  const clearance = (from.x * to.y - from.y * to.x) / length;
  const turn = Math.abs(Math.atan2(from.x * to.y - from.y * to.x, from.x * to.x + from.y * to.y));
  if (turn > 2) return -(Math.sign(clearance) || 1) * Math.max(0, 2 * (42 - Math.abs(clearance)));
  return from.distance === to.distance && turn < 1.3 ? -Math.sign(clearance) * (14 + 0.4 * length) : 0;
}
