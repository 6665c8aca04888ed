"use strict";

const axis = { gridcolor: "#edf0f3", linecolor: "#d5dbe1", zeroline: false, fixedrange: true, automargin: true };
const look = {
  font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#586574" },
  colorway: ["#14668f", "#d9822b", "#23805a", "#8a5fb0", "#c2372e", "#7d8996"],
  margin: { l: 8, r: 8, t: 12, b: 8 },
  paper_bgcolor: "rgba(0,0,0,0)",
  plot_bgcolor: "rgba(0,0,0,0)",
  hoverlabel: { bgcolor: "#16222e", bordercolor: "#16222e", font: { color: "#fff" }, align: "left" },
  legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
  xaxis: axis,
  yaxis: { ...axis, ticklabelstandoff: 6 },
};

// A chart is drawn when it first comes into view, so a page may hold hundreds.
const watcher = new IntersectionObserver((entries) => {
  for (const entry of entries) if (entry.isIntersecting) draw(entry.target);
}, { rootMargin: "200px" });

function draw(chart) {
  const source = chart.querySelector("script");
  if (!source) return;
  const { data, layout } = JSON.parse(source.textContent);
  source.remove();
  watcher.unobserve(chart);
  Plotly.newPlot(chart, data, { template: { layout: look }, ...layout }, { displayModeBar: false, responsive: true });
}

document.querySelectorAll(".chart").forEach((chart) => watcher.observe(chart));
addEventListener("beforeprint", () => {
  for (const chart of document.querySelectorAll(".chart")) if (chart.offsetWidth) draw(chart);
  // Plotly does not redraw for the paper's width, which would cut off the latest weeks.
  for (const svg of document.querySelectorAll(".main-svg")) svg.setAttribute("viewBox", `0 0 ${svg.getAttribute("width")} ${svg.getAttribute("height")}`);
});
addEventListener("afterprint", () => document.querySelectorAll(".main-svg").forEach((svg) => svg.removeAttribute("viewBox")));

// A row with details is a <tbody> of its own, so that the two move together.
function sortBy(table, header) {
  const numeric = header.classList.contains("n");
  const was = header.getAttribute("aria-sort");
  const ascending = was ? was === "descending" : !numeric;
  table.querySelectorAll("[aria-sort]").forEach((other) => other.removeAttribute("aria-sort"));
  header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  const items = table.classList.contains("grouped") ? [...table.tBodies] : [...table.tBodies[0].rows];
  const keyed = items.map((item) => {
    const cell = (item.rows ? item.rows[0] : item).cells[header.cellIndex];
    const text = cell.dataset.key ?? cell.textContent.trim();
    return { item, key: numeric ? parseFloat(text.replaceAll(",", "").replace("−", "-")) : text };
  });
  const compare = numeric ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
  const unknown = (key) => key === "" || Number.isNaN(key);
  keyed.sort((a, b) => unknown(a.key) - unknown(b.key) || compare(a.key, b.key) * (ascending ? 1 : -1));
  for (const { item } of keyed) item.parentNode.append(item);
}

for (const table of document.querySelectorAll("table.sortable")) {
  for (const header of table.tHead.querySelectorAll("th:not(.fixed)")) {
    const button = document.createElement("button");
    button.append(...header.childNodes);
    header.append(button);
    button.addEventListener("click", () => sortBy(table, header));
  }
}
