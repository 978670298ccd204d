// One view of `scene` as SVG. Styles are attributes, so that a saved picture looks as the page does.
const FONT = "system-ui, Helvetica, Arial, sans-serif", TEXT = 12, LINE = 18, LONGEST_NAME = 30, LONGEST_IN_LEGEND = 40, INK = "#1c2128";
const MARGIN = { left: 24, right: 4, top: 4, bottom: 24 };
// With more items than this in view, a name may cover points, or the crowded parts would have none.
const CROWD = 400;
const ALL_MAY_FIT = 60, RIVALS = [6, 3, 1]; // numbers of labels
const SMALLEST_IMAGE = 26, LARGEST_IMAGE = 72;
// From a point to its label. At the first gap a name has no leader, and every other point is CLEARANCE farther from it.
const GAPS = [3, 14, 24, 36, 52, 72, 96, 128], CLEARANCE = 7;
// In eighths of a half turn: to the right, to the left, above and below, and then between those.
const WAYS = [0, 8, 12, 4, 14, 10, 2, 6, 1, 3, 5, 7, 9, 11, 13, 15].map(way => [Math.cos(way * Math.PI / 8), Math.sin(way * Math.PI / 8)]);
// What a place costs besides its gap: if another point is nearer than its own, if its leader crosses a point or a leader, and if it touches anything else.
const ASTRAY = 30, CROSSING = 250, FAULT = 1000;
// Matplotlib's markers, at a radius of about 1.
const SHAPES = {
  o: "M1 0A1 1 0 1 0-1 0A1 1 0 1 0 1 0", s: "M-.9-.9H.9V.9H-.9Z", D: "M0-1.3 1.3 0 0 1.3-1.3 0Z",
  "^": "M0-1.3 1.2 1H-1.2Z", v: "M0 1.3 1.2-1H-1.2Z", "<": "M-1.3 0 1 1.2V-1.2Z", ">": "M1.3 0-1 1.2V-1.2Z",
  P: "M-.4-1.2H.4V-.4H1.2V.4H.4V1.2H-.4V.4H-1.2V-.4H-.4Z", X: "M0-.5.7-1.2 1.2-.7.5 0 1.2.7.7 1.2 0 .5-.7 1.2-1.2.7-.5 0-1.2-.7-.7-1.2Z",
};
const isLine = scene.titles.length === 1;
const everyItem = scene.names.map((_, item) => item);
// On one axis the names would pile up, so each item gets a height of its own.
const heights = [];
everyItem.toSorted((a, b) => scene.points[a][0] - scene.points[b][0]).forEach((item, place) => { heights[item] = place; });

const ruler = document.createElement("canvas").getContext("2d");
function widthOf(text, weight = "normal") {
  ruler.font = `${weight} ${TEXT}px ${FONT}`;
  return ruler.measureText(text).width;
}

// A phrase loses its end, and a file's name its middle.
function shortened(name, longest = LONGEST_NAME) {
  const letters = [...name], end = name.includes(" ") ? [] : letters.slice(-10);
  return letters.length <= longest ? name : `${letters.slice(0, longest - end.length - 1).join("").trimEnd()}…${end.join("")}`;
}

function worded(name, weight) {
  const text = shortened(name);
  return { text, weight, size: [widthOf(text, weight), TEXT + 2] };
}

function add(parent, tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function marker(parent, style, x, y, radius, more = {}) {
  return add(parent, "path", { d: SHAPES[style.marker], fill: style.color, transform: `translate(${x} ${y}) scale(${radius})`, ...more });
}

// Where each item is in a plot of this size. Both axes have one unit, so that distances are true.
function layOut(view, width, height) {
  const points = everyItem.map(item => [scene.points[item][view.across], isLine ? heights[item] : scene.points[item][view.up]]);
  const extent = (axis, side) => scene.isDisk && !isLine ? [-1, 1] : points.flatMap((point, item) => {
    const half = view.regions ? Math.sqrt(scene.shapes?.[item][axis]?.[axis] ?? 0) : 0;
    return [point[side] - half, point[side] + half];
  });
  const [xs, ys] = [extent(view.across, 0), isLine ? heights : extent(view.up, 1)];
  const [left, right, bottom, top] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
  const filled = scene.isDisk ? 0.97 : 0.88;
  let [xUnit, yUnit] = [width / (right - left || 1), height / (top - bottom || 1)].map(unit => unit * filled * view.zoom);
  if (!isLine) xUnit = yUnit = Math.min(xUnit, yUnit);
  const centre = view.centre ?? [(left + right) / 2, (bottom + top) / 2];
  const toScreen = ([x, y]) => [width / 2 + (x - centre[0]) * xUnit, height / 2 - (y - centre[1]) * yUnit];
  const toMap = ([x, y]) => [centre[0] + (x - width / 2) / xUnit, centre[1] - (y - height / 2) / yUnit];
  const places = points.map(toScreen);
  const inView = everyItem.filter(item => places[item].every((value, side) => value >= 0 && value <= [width, height][side]));
  const radius = inView.length > CROWD ? 2.2 : 4;
  const reach = Math.min((right - left) * xUnit, width * filled * view.zoom) / 2;
  return { width, height, xUnit, centre, toScreen, toMap, points, places, inView, radius, reach };
}

// Each region is a shape of its own, so that overlaps darken and never cancel.
function drawRegion(parent, view, layout, item, colour, isSelected) {
  const shape = scene.shapes?.[item], [x, y] = layout.places[item];
  if (!shape || Math.max(view.across, view.up) >= shape.length) return;
  const paint = { class: "region", stroke: colour, fill: colour, "fill-opacity": isSelected ? 0.3 : 0.1, "stroke-opacity": isSelected ? 1 : 0.4 };
  if (isLine) {
    const half = Math.sqrt(shape[0][0]) * layout.xUnit;
    return add(parent, "rect", { x: x - half, y: y - 2, width: 2 * half, height: 4, ...paint });
  }
  const [a, b, c] = [shape[view.across][view.across], shape[view.across][view.up], shape[view.up][view.up]];
  const [rx, ry] = [1, -1].map(sign => layout.xUnit * Math.sqrt(Math.max(0, (a + c) / 2 + sign * Math.hypot((a - c) / 2, b))));
  const degrees = -Math.atan2(2 * b, a - c) * 90 / Math.PI;
  add(parent, "ellipse", { rx, ry, transform: `translate(${x} ${y}) rotate(${degrees})`, ...paint });
}

// It returns a label for each tip.
function drawArrows(parent, view, layout) {
  const [x, y] = layout.toScreen([0, isLine ? heights.length / 2 : 0]);
  return scene.arrows.flatMap(({ name, direction }) => {
    const [dx, dy] = [direction[view.across], isLine ? 0 : -direction[view.up]];
    const length = Math.hypot(dx, dy) * Math.min(layout.reach, 0.42 * layout.height * view.zoom);
    if (Math.hypot(dx, dy) < 0.15) return [];
    const angle = Math.atan2(dy, dx), turned = `translate(${x} ${y}) rotate(${angle * 180 / Math.PI})`;
    add(parent, "path", { class: "arrow", d: `M0 0H${length}l-8-3v6l8-3`, transform: turned, stroke: "#444", fill: "#444" });
    return [{ ...worded(name, "bold"), at: [x + length * Math.cos(angle), y + length * Math.sin(angle)], kind: "feature", isNeeded: true }];
  });
}

// From where the first group has an item to where another has it.
function drawMoves(parent, view, layout) {
  for (const { item, groups, ends } of scene.moves) {
    const [[x, y], [toX, toY]] = ends.map(end => layout.toScreen([end[view.across], isLine ? heights[item] : end[view.up]]));
    const transform = `translate(${x} ${y}) rotate(${Math.atan2(toY - y, toX - x) * 180 / Math.PI})`;
    const d = `M0 0H${Math.hypot(toX - x, toY - y)}l-8-3v6l8-3`;
    add(add(parent, "path", { class: "move", d, transform, stroke: "#D55E00", fill: "#D55E00" }), "title", {}, `${scene.names[item]}, from ${groups}`);
  }
}

// A box is [left, top, right, bottom], and a line has its two ends and the box round them.
const lineOf = (from, to) => ({ from, to, box: [Math.min(from[0], to[0]), Math.min(from[1], to[1]), Math.max(from[0], to[0]), Math.max(from[1], to[1])] });
const distanceTo = (box, point) => Math.sqrt(Math.max(box[0] - point[0], 0, point[0] - box[2]) ** 2 + Math.max(box[1] - point[1], 0, point[1] - box[3]) ** 2);
const overlaps = (one, other, room) => one[0] < other[2] + room && other[0] < one[2] + room && one[1] < other[3] + room && other[1] < one[3] + room;
const sideOf = ({ from, to }, point) => (to[0] - from[0]) * (point[1] - from[1]) - (to[1] - from[1]) * (point[0] - from[0]);
const separates = (line, one, other) => sideOf(line, one) * sideOf(line, other) < 0;
const cross = (one, other) => separates(one, other.from, other.to) && separates(other, one.from, one.to);

function passes(line, box, room) {
  if (!overlaps(line.box, box, room)) return false;
  const [left, top, right, bottom] = [box[0] - room, box[1] - room, box[2] + room, box[3] + room];
  return separates(line, [left, top], [right, bottom]) || separates(line, [left, bottom], [right, top]);
}

// The cheapest place round a label's point, given the labels that are `taken`. A label never covers another.
function placeOf({ at, item, text, size: [width, height], isNeeded }, layout, taken) {
  const { radius } = layout, isCrowded = layout.inView.length > CROWD, room = isCrowded && !isNeeded ? 20 : 2;
  if (room > 2 && taken.some(({ box }) => distanceTo(box, at) < room)) return null;
  // Where many labels compete, long leaders would only make a thicket.
  const gaps = GAPS.slice(0, isNeeded || layout.inView.length <= ALL_MAY_FIT ? undefined : isCrowded ? 2 : 4), far = radius + gaps.at(-1) + room + 2 * CLEARANCE;
  const around = [at[0] - width, at[1] - height, at[0] + width, at[1] + height];
  const near = taken.filter(({ box, leader }) => overlaps(box, around, far) || (leader && passes(leader, around, far)));
  let others, best = null, limit = isNeeded || isCrowded ? Infinity : FAULT;
  for (const gap of gaps) for (const [dx, dy] of WAYS) {
    if (gap >= limit) return best;
    // A leader meets the middle of a side, since a corner could as well be that of the next label.
    const end = [at[0] + dx * (radius + gap), at[1] + dy * (radius + gap)], leader = gap > GAPS[0] || !text ? lineOf(at, end) : null;
    const [across, down] = leader ? (Math.abs(dx) > 0.5 ? [Math.sign(dx), 0] : [2 * dx, Math.sign(dy)]) : [dx, dy].map(part => Math.sign(Math.round(2 * part)));
    const [left, top] = [end[0] + (across - 1) * width / 2, end[1] + (down - 1) * height / 2], box = [left, top, left + width, top + height];
    if (left < 2 || top < 2 || box[2] > layout.width - 2 || box[3] > layout.height - 2 || near.some(each => overlaps(each.box, box, room))) continue;
    const faults = near.filter(each => (each.leader && passes(each.leader, box, 4)) || (leader && passes(leader, each.box, 4))).length;
    if (faults && !isNeeded) continue;
    others ??= layout.inView.filter(other => other !== item && distanceTo(around, layout.places[other]) < far).map(other => layout.places[other]);
    const own = radius + gap, nearest = others.reduce((least, point) => Math.min(least, distanceTo(box, point)), Infinity);
    // A name at a corner of its point is easily read as that of a point level with it.
    if (!leader && nearest < own + CLEARANCE * (across && down ? 2 : 1)) continue;
    // No leader can avoid a point that overlaps its own.
    const isInTheWay = point => passes(leader, [point[0], point[1], point[0], point[1]], radius) && Math.hypot(point[0] - at[0], point[1] - at[1]) > 2 * radius;
    const crossings = leader ? others.filter(isInTheWay).length + near.filter(each => each.leader && cross(leader, each.leader)).length : 0;
    const cost = gap + ASTRAY * (nearest < own) + ASTRAY * (nearest < radius + GAPS[0] + CLEARANCE) + CROSSING * crossings + FAULT * (faults + (nearest < radius + GAPS[0]));
    if (cost < limit) [best, limit] = [{ box, leader, cost }, cost];
  }
  return best;
}

// Each label in turn takes its best place. Where all may fit, one that fared badly then tries choosing before its nearest rivals.
function placeLabels(layout, labels) {
  const placeAll = (some, taken) => some.reduce((placed, label) => {
    const place = placeOf(label, layout, placed);
    return place ? [...placed, { ...label, ...place, label }] : placed;
  }, taken);
  const costOf = (label, placed) => placed.find(each => each.label === label)?.cost ?? FAULT * (label.isNeeded ? 100 : 1);
  let placed = placeAll(labels, []);
  for (const count of labels.length <= ALL_MAY_FIT ? RIVALS : []) for (const label of labels) {
    if (costOf(label, placed) === GAPS[0]) continue;
    const rivals = placed.filter(each => each.label !== label).sort((a, b) => distanceTo(a.box, label.at) - distanceTo(b.box, label.at));
    const moved = [label, ...rivals.slice(0, count).map(each => each.label)], tried = placeAll(moved, rivals.slice(count));
    if (moved.reduce((change, each) => change + costOf(each, tried) - costOf(each, placed), 0) < 0) placed = tried;
  }
  return placed;
}

// A leader has a white edge, so that it shows on any region, and a dot in the middle of its point.
function drawLabel(parent, { text, weight, kind, item = "", box, leader }, radius) {
  if (leader) {
    const { from: [x1, y1], to: [x2, y2] } = leader, length = Math.hypot(x2 - x1, y2 - y1);
    add(parent, "line", { x1, y1, x2, y2, stroke: "#fff", "stroke-width": 3, "stroke-dasharray": `0 ${radius + 1} ${length}` });
    add(parent, "line", { class: "leader", "data-item": item, x1, y1, x2, y2, stroke: INK });
    add(parent, "circle", { cx: x1, cy: y1, r: 1.6 });
  }
  if (!text) return;
  // The halo is a text of its own, since Firefox prints a stroked text as outlines that cannot be searched.
  const place = { x: box[0], y: box[1] + TEXT - 1, "font-weight": weight };
  add(parent, "text", { ...place, fill: "none", stroke: "#fff", "stroke-width": 3, "stroke-linejoin": "round" }, text);
  add(parent, "text", { class: kind, "data-item": item, ...place }, text);
}

// Names and thumbnails. Thumbnails shrink until all have room, or until they are as small as can be made out.
function labelsOf(view, layout, related, tips) {
  const { width, height, places, inView } = layout, fromCentre = item => Math.hypot(places[item][0] - width / 2, places[item][1] - height / 2);
  const crowding = item => inView.reduce((sum, other) => sum + 1 / (10 + Math.hypot(places[item][0] - places[other][0], places[item][1] - places[other][1])) ** 2, 0);
  // Where all may fit, the most hemmed in choose first. Otherwise the outermost items say the most.
  const claims = new Map(inView.map(item => [item, inView.length > ALL_MAY_FIT ? fromCentre(item) : crowding(item)]));
  const others = inView.filter(item => !related.includes(item)).sort((a, b) => claims.get(b) - claims.get(a));
  const name = (item, isNeeded) => (
    { ...worded(scene.names[item], item === view.selected ? "bold" : "normal"), item, at: places[item], kind: "textpoint", isNeeded }
  );
  const hasImage = item => view.images && scene.images[item], pictured = [...related, ...others].filter(hasImage);
  const first = [...related.map(item => name(item, true)), ...tips], last = others.filter(item => !hasImage(item)).map(item => name(item, false));
  for (let side = Math.min(LARGEST_IMAGE, Math.sqrt(0.16 * width * height / inView.length)); ; side *= 0.8) {
    const size = Array(2).fill(Math.max(side, SMALLEST_IMAGE));
    const placed = placeLabels(layout, [...first, ...pictured.map(item => ({ item, at: places[item], size, kind: "picture", isNeeded: false })), ...last]);
    if (side <= SMALLEST_IMAGE || placed.filter(({ kind }) => kind === "picture").length === pictured.length) return placed;
  }
}

// Under the plot, so that it takes none of a narrow screen's width. It returns its height.
function drawLegend(parent, colouring, width) {
  if (colouring.range) {
    const [low, high] = colouring.range, title = `${shortened(colouring.name)}: ${low}`, start = widthOf(title) + 6;
    const shades = colouring.styles.slice(0, -1);
    add(parent, "text", { y: 14 }, title);
    shades.forEach(({ color }, shade) => add(parent, "rect", { x: start + 3 * shade, y: 4, width: 3.5, height: 12, fill: color }));
    add(parent, "text", { x: start + 3 * shades.length + 6, y: 14 }, high);
    return LINE + 4;
  }
  let [x, y] = [0, 0];
  for (const style of colouring.styles.filter(each => each.name)) {
    const name = shortened(style.name, LONGEST_IN_LEGEND), room = widthOf(name) + 28;
    if (!y || x + room > width) [x, y] = [0, y + LINE];
    marker(parent, style, x + 5, y - 8, 4.5, { class: "key" });
    add(parent, "text", { x: x + 14, y: y - 4 }, name);
    x += room;
  }
  return y + 4;
}

function draw(svg, view, outerWidth, outerHeight) {
  const [width, height] = [outerWidth - MARGIN.left - MARGIN.right, outerHeight - MARGIN.top - MARGIN.bottom];
  const layout = layOut(view, width, height), { places, radius } = layout;
  const colouring = scene.colourings[view.colouring], styleOf = item => colouring.styles[colouring.style[item]];
  svg.replaceChildren();
  add(svg, "rect", { width: "100%", height: "100%", fill: "#fff" });
  const all = add(svg, "g", { "font-family": FONT, "font-size": TEXT, fill: INK });
  const plot = add(all, "svg", { x: MARGIN.left, y: MARGIN.top, width, height });
  add(plot, "rect", { class: "plot", width, height, fill: "none", stroke: "#c6ccd3", "stroke-width": 2 });
  if (scene.isDisk && !isLine) {
    const [cx, cy] = layout.toScreen([0, 0]);
    add(plot, "circle", { cx, cy, r: layout.xUnit, fill: "none", stroke: "#999" });
  }

  const related = view.selected === null ? [] : [view.selected, ...scene.neighbours[view.selected]];
  const opacityOf = item => related.length && !related.includes(item) ? 0.35 : 1;
  const withRegions = related.length ? [view.selected] : view.regions ? layout.inView : [];
  const regions = add(plot, "g", {}), pictures = add(plot, "g", {});
  for (const item of withRegions) drawRegion(regions, view, layout, item, styleOf(item).color, item === view.selected);
  for (const item of related.slice(1)) {
    const [[x1, y1], [x2, y2]] = [places[view.selected], places[item]];
    add(plot, "line", { class: "link", x1, y1, x2, y2, stroke: "#5c6470", "stroke-dasharray": "3 3" });
  }
  // The selected item is drawn last, on top of the others.
  for (const item of [...layout.inView.filter(item => !related.includes(item)), ...related.toReversed()]) {
    marker(plot, styleOf(item), ...places[item], item === view.selected ? 6.5 : radius, { class: "point", "data-item": item, opacity: opacityOf(item) });
  }
  if (view.arrows) drawMoves(plot, view, layout);
  const labels = labelsOf(view, layout, related, view.arrows ? drawArrows(plot, view, layout) : []);
  for (const label of labels) drawLabel(plot, label, radius);
  for (const { item, box: [x, y], size: [side] } of labels.filter(({ kind }) => kind === "picture")) {
    add(pictures, "image", { class: "picture", "data-item": item, href: scene.images[item], x, y, width: side, height: side, opacity: opacityOf(item) });
    add(pictures, "rect", { x, y, width: side, height: side, fill: "none", stroke: INK, "stroke-width": 0.5, opacity: opacityOf(item) });
  }
  // Outlines are drawn again over the thumbnails, which would hide them. The shading would tint them.
  for (const region of pictures.firstChild ? regions.children : []) {
    const outline = pictures.appendChild(region.cloneNode());
    outline.setAttribute("class", "outline");
    outline.setAttribute("fill", "none");
  }

  const title = { class: "title", "text-anchor": "middle", fill: "#5c6470" };
  add(all, "text", { x: MARGIN.left + width / 2, y: outerHeight - 7, ...title }, scene.titles[view.across]);
  add(all, "text", { transform: `translate(14 ${MARGIN.top + height / 2}) rotate(-90)`, ...title }, isLine ? "order along axis 1" : scene.titles[view.up]);
  const legend = add(all, "g", { transform: `translate(${MARGIN.left} ${outerHeight})` });
  svg.setAttribute("viewBox", `0 0 ${outerWidth} ${outerHeight + drawLegend(legend, colouring, width)}`);
  return { ...layout, labels };
}
