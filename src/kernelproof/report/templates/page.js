"use strict";
const root = document.documentElement;
const operatorFilter = document.getElementById("operator-filter");
const verdictFilter = document.getElementById("verdict-filter");
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function applyFilters() {
  const operator = operatorFilter.value;
  const verdict = verdictFilter.value;
  const lacksVerdict = (verdicts = "") => verdict !== "" && !verdicts.split(" ").includes(verdict);
  for (const item of all("[data-op]")) {
    item.hidden = (operator !== "" && item.dataset.op !== operator) || lacksVerdict(item.dataset.verdicts);
  }
  for (const cell of all("[data-cell]")) cell.classList.toggle("dimmed", lacksVerdict(cell.dataset.cell));
  for (const section of all("main > section")) section.hidden = !section.querySelector("[data-op]:not([hidden])");
  const filtering = operator !== "" || verdict !== "";
  root.classList.toggle("filtering", filtering);
  document.getElementById("no-match").hidden = !filtering || all("main > section").some((each) => !each.hidden);
}

function draw(card) {
  const source = card.querySelector(".drawing > noscript");
  if (source) source.parentElement.innerHTML = source.textContent;
}

function reveal(hash) {
  const target = document.getElementById(new URLSearchParams(`id=${hash.slice(1)}`).get("id"));
  if (!target) return;
  if (target.closest("[hidden]")) {
    operatorFilter.value = verdictFilter.value = "";
    applyFilters();
  }
  if (target.matches("details")) {
    target.open = true;
    draw(target);
    target.querySelector("summary").focus({ preventScroll: true });
  }
  target.scrollIntoView();
}

async function copy(button) {
  const command = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  } catch {
    // Pages served over plain HTTP, as CI artifacts often are, have no clipboard API.
    getSelection().selectAllChildren(command);
    button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

function switchTheme() {
  const dark = root.style.colorScheme
    ? root.style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.style.colorScheme = dark ? "light" : "dark";
}

document.addEventListener("click", (event) => {
  const { target } = event;
  if (target.matches(".copy")) copy(target);
  if (target.matches("#theme")) switchTheme();
  // A link to the current address fires no hashchange.
  if (target.matches("a") && target.hash === location.hash) {
    event.preventDefault();
    reveal(target.hash);
  }
});
document.addEventListener("change", ({ target }) => {
  if (!target.matches(".views")) return applyFilters();
  all(".view", target.closest(".drawing")).forEach((view, index) => (view.hidden = index !== target.selectedIndex));
});
document.addEventListener("toggle", ({ target }) => target.open && draw(target), true);
addEventListener("hashchange", () => reveal(location.hash));

root.classList.add("scripts");
all(".card[open]").forEach(draw);
reveal(location.hash);
