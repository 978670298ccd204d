// Sorting and searching for the tables of people, items and features; layouts for narrow screens and for paper; and saving figures.
const collator = new Intl.Collator(undefined, { numeric: true });
const FIGURE_PIXELS = 2400;
const SHEET_WIDTH = 640; // A4 paper within margins of 2 cm

// Names as they are typed: without case or accents, and with plain apostrophes.
function folded(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").replace(/[‘’ʼ`]/g, "'").replace(/[“”]/g, '"').toLowerCase().trim();
}

function element(tag, textContent, more = {}) {
  return Object.assign(document.createElement(tag), { textContent, ...more });
}

async function saveAs(name, svgAddress, size) {
  let href = svgAddress;
  if (size) {
    const image = element("img", "", { src: href }), canvas = element("canvas", "", size);
    await image.decode();
    canvas.getContext("2d").drawImage(image, 0, 0, size.width, size.height);
    href = URL.createObjectURL(await new Promise(resolve => canvas.toBlob(resolve)));
  }
  element("a", "", { href, download: `${name}.${size ? "png" : "svg"}` }).click();
}

function sortBy(table, heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const isNumeric = heading.classList.contains("number");
  const keyed = [...table.tBodies[0].rows].map(row => {
    const cell = row.cells[heading.cellIndex];
    return { row, key: isNumeric ? Number(cell.dataset.value) : cell.textContent };
  });
  // Gaps come last, whichever way the rest run.
  const isGap = key => Number.isNaN(key) || key === "";
  keyed.sort((a, b) => isGap(a.key) - isGap(b.key) || sign * (isNumeric ? a.key - b.key : collator.compare(a.key, b.key)));
  const sorted = document.createElement("tbody");
  for (const { row } of keyed) sorted.append(row);
  table.tBodies[0].replaceWith(sorted);
  table.parentNode.scrollTop = 0;
  describe(table);
}

// The note under a table says what it shows now, since that is what would be printed.
function describe(table) {
  const note = byId(`${table.id}-note`), rows = [...table.tBodies[0].rows], shown = rows.filter(row => !row.hidden).length;
  const typed = document.querySelector(`input[data-table="${table.id}"]`).value.trim(), by = table.querySelector("th[aria-sort]");
  const order = by ? `The rows are sorted by “${by.textContent}”, ${by.ariaSort}.` : note.dataset.order;
  const search = typed ? ` Only those that match “${typed}” are shown: ${shown} of ${rows.length}.` : "";
  note.textContent = order + search;
}

function search(table, input) {
  const typed = folded(input.value);
  for (const row of table.tBodies[0].rows) {
    row.hidden = ![...row.cells].some(cell => cell.matches(".name, .text, .remark") && folded(cell.textContent).includes(typed));
  }
  describe(table);
}

const byId = id => document.getElementById(id);

for (const table of document.querySelectorAll("table.sortable")) {
  for (const heading of table.tHead.rows[0].cells) {
    // A real button would be left out where a printed table repeats its headings.
    const label = element("span", heading.textContent, { tabIndex: 0 });
    label.setAttribute("role", "button");
    heading.replaceChildren(label);
    heading.onclick = () => sortBy(table, heading);
    label.onkeydown = event => ["Enter", " "].includes(event.key) && (event.preventDefault(), sortBy(table, heading));
  }
  const input = document.querySelector(`input[data-table="${table.id}"]`);
  input.oninput = () => { search(table, input); table.parentNode.scrollTop = 0; };
  addEventListener("pageshow", () => search(table, input));
}

// A table that is too wide for the screen becomes a list, in which each value has its heading beside it.
function stackWideTables() {
  for (const table of document.querySelectorAll(".scroll table")) {
    table.classList.remove("stacked");
    if (innerWidth > 700 || table.offsetWidth <= table.parentNode.clientWidth) continue;
    const titles = [...table.tHead.rows[0].cells].map(cell => cell.textContent);
    for (const row of table.tBodies[0].rows) [...row.cells].forEach((cell, place) => { cell.dataset.title = titles[place]; });
    table.classList.add("stacked");
  }
}
let stackedAt = null;
for (const event of ["pageshow", "resize"]) {
  addEventListener(event, () => stackedAt !== innerWidth && (stackedAt = innerWidth, stackWideTables()));
}

// A browser shrinks the whole document to fit its widest table. So a wide one is printed in parts, each with the first column.
function splitWideTables() {
  joinTables();
  for (const table of document.querySelectorAll(".scroll table")) {
    const box = element("div", "", { className: "parts" }), copy = () => box.appendChild(Object.assign(table.cloneNode(true), { id: "", className: "" }));
    table.parentNode.before(box);
    const narrowest = Object.assign(copy(), { style: "width: 0" });
    const [first, ...widths] = [...narrowest.rows[0].cells].map(cell => cell.getBoundingClientRect().width);
    narrowest.remove();
    let count = 0, used = first;
    const partOf = widths.map(width => {
      if (used > first && used + width > SHEET_WIDTH) [count, used] = [count + 1, first];
      used += width;
      return count;
    });
    if (!count) box.remove();
    for (let part = 0; count && part <= count; part++) {
      for (const row of copy().rows) [...row.cells].slice(1).forEach((cell, column) => partOf[column] === part || cell.remove());
    }
  }
}
const joinTables = () => document.querySelectorAll(".parts").forEach(box => box.remove());
addEventListener("beforeprint", splitWideTables);
addEventListener("afterprint", joinTables);

for (const figure of document.querySelectorAll("figure")) {
  const image = figure.querySelector("img"), [svg, png] = figure.querySelectorAll("button");
  svg.onclick = () => saveAs(figure.className, image.src);
  png.onclick = async () => {
    const wide = element("img", "", { src: image.src });
    await wide.decode();
    saveAs(figure.className, image.src, { width: FIGURE_PIXELS, height: Math.round(FIGURE_PIXELS * wide.height / wide.width) });
  };
}
