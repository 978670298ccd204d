// Sorting and searching, for every table that lists people, items or features.
const collator = new Intl.Collator(undefined, { numeric: true });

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
}

for (const table of document.querySelectorAll("table.sortable")) {
  for (const heading of table.tHead.rows[0].cells) {
    heading.replaceChildren(Object.assign(document.createElement("button"), { textContent: heading.textContent }));
    heading.onclick = () => sortBy(table, heading);
  }
}

for (const input of document.querySelectorAll("input[data-table]")) {
  input.oninput = () => {
    const typed = input.value.trim().toLowerCase();
    for (const row of document.getElementById(input.dataset.table).tBodies[0].rows) {
      row.hidden = ![...row.cells].some(cell => cell.textContent.toLowerCase().includes(typed));
    }
  };
}
