"use strict";

const UNITS = { ns: 1e-9, "µs": 1e-6, ms: 1e-3, s: 1, min: 60, h: 3600, B: 1, kB: 1e3, MB: 1e6, GB: 1e9, TB: 1e12 };

// A cell's number in its base unit; NaN if it has none.
function quantity(text) {
  const found = /^(?:pass |fail |at least |about |≈)?([-+]?\d[\d,]*\.?\d*(?:e[-+]?\d+)?) ?([a-zµA-Z]*)/.exec(text);
  return found ? Number(found[1].replaceAll(",", "")) * (UNITS[found[2]] ?? 1) : NaN;
}

// Ascending, descending, then as it was. Empty cells stay last.
function sort(heading) {
  const body = heading.closest("table").tBodies[0];
  body.original ??= [...body.rows];
  const order = { ascending: "descending", descending: null }[heading.ariaSort];
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = order === undefined ? "ascending" : order;
  const sign = { ascending: 1, descending: -1 }[heading.ariaSort] ?? 0;
  const keyed = body.original.map((row) => {
    const text = row.cells[heading.cellIndex].textContent.replace(/^–$/, "");
    return { row, text, value: quantity(text) };
  });
  const collator = new Intl.Collator("en", { numeric: true });
  if (sign) keyed.sort((a, b) => !a.text - !b.text || sign * (a.value - b.value || collator.compare(a.text, b.text)));
  body.classList.toggle("sorted", sign !== 0);
  body.append(...keyed.map((each) => each.row));
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("th button")) sort(target.parentNode);
  if (target.id === "theme") {
    const root = document.documentElement;
    const isDark = (root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
    root.dataset.theme = isDark ? "light" : "dark";
  }
});

addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((each) => (each.open = true)));
