"use strict";
const byText = new Intl.Collator(undefined, { numeric: true }).compare;

for (const box of document.querySelectorAll(".table")) {
  const body = box.querySelector("tbody");
  const rows = [...body.rows];
  const headers = [...box.querySelectorAll("th")];

  headers.forEach((header, column) => header.addEventListener("click", () => {
    const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    headers.forEach((other) => other.removeAttribute("aria-sort"));
    header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const keyed = rows.map((row) => {
      const cell = row.cells[column];
      return { row, value: parseFloat(cell.dataset.value), text: cell.textContent };
    });
    // Cells without a value come last in either direction.
    keyed.sort((a, b) => isNaN(a.value) - isNaN(b.value)
      || sign * (isNaN(a.value) ? byText(a.text, b.text) : a.value - b.value));
    body.replaceChildren();
    for (const { row } of keyed) body.append(row);
  }));

  const filter = box.querySelector(".filter");
  if (!filter) continue;
  const texts = rows.map((row) => [...row.cells].map((c) => c.textContent).join(" ").toLowerCase());
  filter.hidden = false;
  filter.addEventListener("input", ({ target }) => {
    const words = target.value.toLowerCase().split(/\s+/);
    rows.forEach((row, i) => { row.hidden = !words.every((word) => texts[i].includes(word)); });
    const shown = rows.filter((row) => !row.hidden).length;
    filter.querySelector("output").value = target.value ? `${shown} of ${rows.length} rows` : "";
  });
}
