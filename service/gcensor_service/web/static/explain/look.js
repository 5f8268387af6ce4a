// How Cytoscape draws nodes and edges.

const INK = "#1c2733";

export const STYLE = [
  {
    selector: "node",
    style: {
      width: "data(size)",
      height: "data(size)",
      "overlay-opacity": 0,
      "font-family": "Inter, system-ui, sans-serif",
      "font-size": 9.5,
      color: "#465361",
      "text-background-color": "#fff",
      "text-background-opacity": 0.9,
      "text-background-padding": 1,
      "text-background-shape": "round-rectangle",
      "text-wrap": "ellipsis",
      "text-max-width": 62,
    },
  },
  {
    selector: "node.member",
    style: {
      shape: "data(shape)",
      "background-color": "data(colour)",
      "border-color": INK,
      "border-opacity": 0.35,
      "border-width": "data(rim)",
      label: "data(name)",
      "text-halign": "data(across)",
      "text-valign": "data(down)",
      "text-margin-x": "data(dx)",
      "text-margin-y": "data(dy)",
    },
  },
  {
    selector: "node.member[?hollow]",
    style: {
      "background-color": "#fff",
      "border-color": "data(colour)",
      "border-opacity": 1,
      "border-width": "mapData(size, 3, 28, 1, 5)",
      "border-position": "inside",
    },
  },
  { selector: "node.middle", style: { "outline-color": INK, "outline-width": 2, "outline-offset": 3 } },
  {
    selector: "node.ring",
    style: {
      "background-opacity": 0,
      "border-color": "#edf0f3",
      "border-width": 1,
      events: "no",
      "z-index-compare": "manual",
      "z-index": 0,
    },
  },
  {
    selector: "edge",
    style: {
      width: "data(width)",
      "line-color": "data(shade)",
      "curve-style": "unbundled-bezier",
      "control-point-distances": "data(bend)",
      "control-point-weights": 0.5,
      "target-distance-from-node": "data(gap)",
      "source-arrow-shape": "data(farHead)",
      "target-arrow-shape": "data(nearHead)",
      "source-arrow-color": "data(shade)",
      "target-arrow-color": "data(shade)",
      "arrow-scale": 0.7,
      label: "data(types)",
      color: "#465361",
      "font-family": "Inter, system-ui, sans-serif",
      "font-size": 7.5,
      "text-rotation": "autorotate",
      "text-outline-color": "#fff",
      "text-outline-width": 2,
      "text-wrap": "ellipsis",
      "text-max-width": 44,
      "overlay-opacity": 0,
      "z-index": "data(layer)",
    },
  },
  { selector: "edge.negative", style: { "line-style": "dashed", "line-dash-pattern": [4, 3] } },
  {
    selector: "edge.removed",
    style: {
      width: 1.5,
      "line-color": "#b42318",
      "source-arrow-color": "#b42318",
      "target-arrow-color": "#b42318",
      "line-style": "dotted",
      "text-rotation": "none",
      label: "×",
      color: "#b42318",
      "font-size": 20,
      "text-outline-width": 3,
      "z-index": 200,
    },
  },
  { selector: "node.absent", style: { opacity: 0.14, label: "" } },
  {
    selector: "edge.absent",
    style: {
      width: "data(scale)",
      "line-color": "#e7ebef",
      "source-arrow-shape": "none",
      "target-arrow-shape": "none",
      label: "",
      events: "no",
      "z-index": 1,
    },
  },
  {
    selector: ".stressed",
    style: { "underlay-color": "#7c5cff", "underlay-opacity": 0.3, "underlay-padding": 5, "z-index": 300 },
  },
  { selector: "node.stressed", style: { "underlay-shape": "ellipse", opacity: 1 } },
];

/** An edge's width and shade, from its weight between 0 and 1. */
export function edgeLook(weight, scale) {
  const mixed = (light, dark) => Math.round(light + (dark - light) * weight);
  return {
    width: scale * (1.2 + 3 * weight ** 1.5),
    shade: `rgb(${mixed(150, 62)}, ${mixed(161, 77)}, ${mixed(174, 94)})`,
    layer: 2 + Math.round(100 * weight),
  };
}
