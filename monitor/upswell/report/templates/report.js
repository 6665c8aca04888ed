"use strict";

const topics = document.querySelector("#topic-table");

function setOpen(topic, open) {
  const [summary, details] = topic.rows;
  details.hidden = !open;
  // A span over columns that a phone hides would bring them back, empty.
  details.cells[0].colSpan = [...summary.cells].filter((cell) => cell.offsetWidth).length;
  summary.querySelector("button").setAttribute("aria-expanded", open);
}

function showAll(table) {
  table.classList.remove("short");
  table.parentNode.querySelector(".more")?.remove();
}

// The stylesheet hides the later rows of a short table.
for (const table of document.querySelectorAll("table[data-first]")) {
  const rows = table === topics ? table.tBodies.length : table.tBodies[0].rows.length;
  if (rows <= Number(table.dataset.first) + 3) continue;
  const more = Object.assign(document.createElement("button"), { className: "more", textContent: table.dataset.more });
  more.addEventListener("click", () => showAll(table));
  table.classList.add("short");
  table.after(more);
}

function find(text) {
  showAll(topics);
  for (const topic of topics.tBodies) topic.hidden = !topic.dataset.words.toLowerCase().includes(text.trim().toLowerCase());
}

function goTo(hash) {
  const topic = hash.startsWith("#topic-") && document.getElementById(hash.slice(1));
  if (!topic?.dataset?.words) return;
  if (!topic.offsetWidth) find((document.querySelector("#find").value = ""));
  setOpen(topic, true);
  topic.scrollIntoView();
}

if (topics) {
  for (const topic of topics.tBodies) topic.rows[0].addEventListener("click", () => setOpen(topic, topic.rows[1].hidden));
  document.querySelector("#find").addEventListener("input", (event) => find(event.target.value));
  addEventListener("click", (event) => goTo(event.target.closest("a")?.hash ?? ""));
  addEventListener("resize", () => {
    for (const topic of topics.tBodies) if (!topic.rows[1].hidden) setOpen(topic, true);
  });
  goTo(location.hash);
}
