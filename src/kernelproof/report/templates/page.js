const root = document.documentElement;

function draw(details) {
  for (const source of all(":scope > .body > * > noscript", details)) {
    const holder = source.parentElement;
    holder.innerHTML = source.textContent;
    prepareCells(holder);
  }
}

function reveal(anchor) {
  const target = document.getElementById(anchor);
  if (!target) return;
  if (target.closest("[hidden]")) setFilters(new Map());
  for (let around = target.closest("details"); around; around = around.parentElement.closest("details")) {
    around.open = true;
    draw(around);
  }
  target.querySelector(":scope > summary")?.focus({ preventScroll: true });
  target.scrollIntoView();
  writeAddress(anchor);
}

function followAddress() {
  const { anchor, chosen } = readAddress();
  setFilters(chosen);
  reveal(anchor);
}

function followLink(link) {
  if (link.hash !== location.hash) history.pushState(null, "", link.hash);
  reveal(readAddress().anchor);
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
  // Left to the browser, a link would drop the filters from the address.
  if (target.matches("a") && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    followLink(target);
  }
});
document.addEventListener("change", ({ target }) => {
  if (target.matches(".views")) {
    all(".view", target.closest(".drawing")).forEach((view, index) => (view.hidden = index !== target.selectedIndex));
  } else {
    applyFilters();
    writeAddress("");
  }
});
document.addEventListener("toggle", ({ target }) => target.open && draw(target), true);
addEventListener("hashchange", followAddress);

root.classList.add("scripts");
completePaths();
all("details[open]").forEach(draw);
followAddress();
