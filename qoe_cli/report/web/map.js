// What the reader can do with the map: move, zoom, find, select and save.
const svg = byId("map"), card = byId("card");
const NARROWEST = 200, MOST_ZOOM = 200, PICKING_RADIUS = 14, MOST_REGIONS_AT_FIRST = 150, MOST_WITH_ROOM_FOR_NAMES = 80;
const SLIDE = [1100, 620], SAVED_PIXELS = 3300;
const SHEET_HEIGHT = 890, LEAST_PRINTED_HEIGHT = 260; // Letter paper within margins of 2 cm
// Heights and scales to try in turn. At a scale of 1, the type has 9 points.
const PRINTED_SIZES = [[520, 1], [520, 0.8], [720, 0.8], [720, 0.7]], LEAST_PRINTED_SCALE = 0.7;
const PRINTED_TYPE = "13px"; // as in page.css
const FIRST_VIEW = {
  across: 0, up: isLine ? 0 : 1, colouring: 0, zoom: 1, centre: null, selected: null,
  regions: everyItem.length <= MOST_REGIONS_AT_FIRST, images: false, arrows: true,
};
const view = { ...FIRST_VIEW };
let layout, drag = null, selectedBefore = null, isWaiting = false;

function show(changes = {}) {
  Object.assign(view, changes);
  const width = Math.max(NARROWEST, byId("frame").clientWidth);
  layout = draw(svg, view, width, Math.max(300, Math.min(1.05 * width, 620)));
  if (!layout.inView.length && !drag?.hasMoved) {
    // An empty map shows no way back, so it moves to the nearest item.
    const away = item => Math.hypot(layout.places[item][0] - layout.width / 2, layout.places[item][1] - layout.height / 2);
    return show({ centre: layout.points[everyItem.reduce((one, other) => (away(other) < away(one) ? other : one))] });
  }
  svg.classList.toggle("zoomed", view.zoom > 1);
  card.hidden = true;
}

// A drag or a wheel reports far more often than the screen is painted.
function showSoon(changes) {
  Object.assign(view, changes);
  if (!isWaiting) requestAnimationFrame(() => { isWaiting = false; show(); });
  isWaiting = true;
}

function pointer(event) {
  const box = svg.getBoundingClientRect();
  return [event.clientX - box.left - MARGIN.left, event.clientY - box.top - MARGIN.top];
}

function itemAt([x, y]) {
  const distance = item => Math.hypot(layout.places[item][0] - x, layout.places[item][1] - y);
  const near = layout.inView.filter(item => distance(item) <= PICKING_RADIUS);
  return layout.labels.find(({ box }) => !distanceTo(box, [x, y]) && !near.some(item => distance(item) <= layout.radius))?.item
    ?? near.sort((a, b) => distance(a) - distance(b))[0] ?? null;
}

// The point `fixed` of the map stays where it is on the screen.
function zoomed(factor, fixed = view.selected === null ? layout.centre : layout.points[view.selected]) {
  const zoom = Math.max(1, Math.min(MOST_ZOOM, view.zoom * factor)), before = view.centre ?? layout.centre;
  return { zoom, centre: zoom === 1 ? null : before.map((value, side) => fixed[side] + (value - fixed[side]) * view.zoom / zoom) };
}

// The view that has an item with all its neighbours. In a crowd it zooms in, so that their names have room.
function viewOf(item) {
  const related = [item, ...scene.neighbours[item]], isCrowded = layout.inView.length > MOST_WITH_ROOM_FOR_NAMES;
  if (!isCrowded && related.every(each => layout.inView.includes(each))) return {};
  if (everyItem.length <= MOST_WITH_ROOM_FOR_NAMES) return { zoom: 1, centre: null };
  const [xs, ys] = [0, 1].map(side => related.map(each => layout.places[each][side]));
  const [width, height] = [xs, ys].map(values => Math.max(...values) - Math.min(...values));
  const zoom = Math.min(MOST_ZOOM, 0.7 * view.zoom * Math.min(layout.width / width, layout.height / height));
  return zoom <= 1 ? { zoom: 1, centre: null } : { zoom, centre: layout.toMap([xs, ys].map(values => (Math.max(...values) + Math.min(...values)) / 2)) };
}

function select(item, changes = {}) {
  show({ selected: item, ...changes });
  if (item === null) return byId("selection").replaceChildren();
  const list = element("ol", "");
  scene.neighbours[item].forEach((other, place) => {
    const text = `${scene.names[other]} (${scene.distances[item][place].toPrecision(3)})`;
    list.appendChild(element("li", "")).append(element("button", text, { onclick: () => select(other, viewOf(other)) }));
  });
  const heading = element("p", ` is nearest to these items, by its ${scene.measure} in all dimensions:`);
  heading.prepend(element("strong", scene.names[item]));
  byId("selection").replaceChildren(heading, list);
}

function setControls() {
  for (const id of ["across", "up", "colouring"]) byId(id).selectedIndex = view[id];
  for (const id of ["regions", "images", "arrows"]) byId(id).checked = view[id];
  if (view.selected === null) byId("find").value = "";
}

function reset() {
  select(null, FIRST_VIEW);
  setControls();
}

// The card stands beside its item, on the side that has more room.
function hover(item) {
  card.hidden = item === null;
  svg.querySelector(".hovered")?.remove();
  if (item === null) return;
  const { styles, style } = scene.colourings[view.colouring];
  drawRegion(add(svg.querySelector("svg"), "g", { class: "hovered", "pointer-events": "none" }), view, layout, item, styles[style[item]].color, true);
  const [x, y] = layout.places[item], away = layout.radius + 12, image = card.querySelector("img");
  image.hidden = !scene.images[item];
  if (scene.images[item]) image.src = scene.images[item];
  card.querySelector("span").textContent = scene.names[item];
  const isLeft = x < layout.width / 2;
  Object.assign(card.style, {
    left: isLeft ? `${MARGIN.left + x + away}px` : "",
    right: isLeft ? "" : `${MARGIN.right + layout.width - x + away}px`,
    top: `${MARGIN.top + y}px`,
    transform: `translateY(${-100 * y / layout.height}%)`,
  });
}

function find() {
  const typed = byId("find").value.trim(), plain = folded(typed);
  const tests = [name => name === typed, name => folded(name) === plain, name => folded(name).startsWith(plain), name => folded(name).includes(plain)];
  const item = typed ? tests.map(test => scene.names.findIndex(test)).find(found => found >= 0) : null;
  select(item ?? null, item >= 0 && item !== null ? viewOf(item) : {});
  if (item >= 0 && item !== null) svg.querySelector(`.point[data-item="${item}"]`).scrollIntoView({ block: "nearest" });
  if (item === undefined) byId("selection").textContent = `No item has “${typed}” in its name.`;
}

async function save(kind) {
  const picture = document.createElementNS(svg.namespaceURI, "svg");
  draw(picture, view, ...SLIDE);
  const { width, height } = picture.viewBox.baseVal, size = { width: SAVED_PIXELS, height: Math.round(SAVED_PIXELS * height / width) };
  for (const side in size) picture.setAttribute(side, size[side]);
  const address = URL.createObjectURL(new Blob([new XMLSerializer().serializeToString(picture)], { type: "image/svg+xml" }));
  await saveAs("map", address, kind === "png" && size);
}

// The map is printed whole. It takes what the summary leaves of the first page if all names have room there, and else it starts the second.
function drawForPrint() {
  const above = [...document.querySelectorAll("header, #summary, #explorer > h2, #explorer > .note, #selection")];
  const sheet = element("div", "", { style: `position: absolute; width: ${SHEET_WIDTH}px; font-size: 1rem` });
  sheet.append(...above.map(part => part.cloneNode(true)));
  document.documentElement.style.fontSize = PRINTED_TYPE;
  const left = SHEET_HEIGHT - document.body.appendChild(sheet).offsetHeight;
  document.documentElement.style.fontSize = "";
  sheet.remove();
  // A low map has smaller type, so that its names still have room.
  const [[usual]] = PRINTED_SIZES, low = left >= LEAST_PRINTED_HEIGHT && left < usual ? [[left, Math.max(LEAST_PRINTED_SCALE, left / usual)]] : [];
  function drawAndCountUnnamed([height, scale]) {
    svg.style.setProperty("--printed-height", `${height}px`);
    const { labels, inView } = draw(svg, view, SHEET_WIDTH / scale, height / scale - 2 * LINE);
    return inView.filter(item => !labels.some(label => label.item === item)).length;
  }
  let best = { unnamed: Infinity };
  for (const size of [...low, ...PRINTED_SIZES]) {
    const unnamed = drawAndCountUnnamed(size);
    if (!unnamed) return;
    if (unnamed < best.unnamed) best = { unnamed, size };
  }
  drawAndCountUnnamed(best.size);
}

svg.onpointerdown = event => { drag = { from: pointer(event), layout, hasMoved: false }; };
svg.onpointermove = event => {
  const [x, y] = pointer(event);
  if (!drag || !event.buttons) return hover(itemAt([x, y]));
  const [dx, dy] = [x - drag.from[0], y - drag.from[1]];
  drag.hasMoved ||= Math.hypot(dx, dy) > 4;
  if (!drag.hasMoved || (event.pointerType === "touch" && view.zoom === 1)) return;
  svg.setPointerCapture(event.pointerId);
  showSoon({ centre: drag.layout.toMap([layout.width / 2 - dx, layout.height / 2 - dy]) });
};
// Until then the click that ends a drag must still be known as one.
svg.onpointerup = () => setTimeout(() => { const hadMoved = drag?.hasMoved; drag = null; if (hadMoved) show(); });
svg.onpointerleave = () => hover(null);
svg.onclick = event => {
  const item = itemAt(pointer(event));
  // The first click of a double one has selected an item, which the second takes back.
  if (event.detail === 2) return select(selectedBefore, zoomed(2, layout.toMap(pointer(event))));
  if (event.detail < 2) selectedBefore = view.selected;
  if (event.detail < 2 && !drag?.hasMoved && item !== view.selected) select(item);
};
// A plain wheel scrolls the page. A touchpad's pinch arrives as a wheel with Ctrl.
svg.addEventListener("wheel", event => {
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  showSoon(zoomed(Math.exp(-Math.max(-50, Math.min(50, event.deltaY)) / 100), layout.toMap(pointer(event))));
}, { passive: false });

for (const id of ["across", "up"]) {
  byId(id).append(...scene.titles.map((_, axis) => new Option(`axis ${axis + 1}`, axis)));
  byId(id).onchange = () => show({ [id]: byId(id).selectedIndex, zoom: 1, centre: null });
}
byId("colouring").append(...scene.colourings.map(({ name }) => new Option(name)));
byId("colouring").onchange = () => show({ colouring: byId("colouring").selectedIndex });
for (const id of ["regions", "images", "arrows"]) byId(id).onchange = () => show({ [id]: byId(id).checked });
byId("names").append(...scene.names.map(name => new Option(name)));
byId("find").oninput = find;
byId("zoom-in").onclick = () => show(zoomed(2));
byId("zoom-out").onclick = () => show(zoomed(0.5));
byId("reset").onclick = reset;
addEventListener("keydown", event => event.key === "Escape" && !event.target.dataset.table && reset());
byId("save-png").onclick = () => save("png");
byId("save-svg").onclick = () => save("svg");
addEventListener("resize", () => showSoon({}));
addEventListener("beforeprint", drawForPrint);
// After Back, a browser may fill in the controls by itself.
addEventListener("pageshow", () => setTimeout(setControls));
addEventListener("afterprint", () => show());
reset();
