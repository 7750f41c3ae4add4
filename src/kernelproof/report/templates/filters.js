// The filters, and the counts and links that follow them. Their state is kept in the address.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const filters = { op: document.getElementById("operator-filter"), verdict: document.getElementById("verdict-filter") };
const numberText = (count) => count.toLocaleString("en-US");
const hasVerdict = (listed = "") => !filters.verdict.value || listed.split(" ").includes(filters.verdict.value);
const sumOf = (items, data, name) => items.reduce((sum, item) => sum + (JSON.parse(item.dataset[data])[name] ?? 0), 0);

function hasOperator({ op, also = "" }) {
  const chosen = filters.op.value;
  return !chosen || op === chosen || also.split(" ").includes(chosen);
}

function applyFilters() {
  for (const item of all("[data-op]")) item.hidden = !hasOperator(item.dataset) || !hasVerdict(item.dataset.verdicts);
  for (const part of all("[data-part]")) part.hidden = !hasVerdict(part.dataset.part);
  dimCells(document);
  const filtering = Boolean(filters.op.value || filters.verdict.value);
  for (const group of all("main > section, .group")) {
    const shown = all("[data-op]:not([hidden])", group);
    group.hidden = !shown.length;
    for (const total of all(":scope > :is(h2, summary) [data-total]", group)) {
      const name = total.dataset.total;
      const count = name === "items" ? shown.length : sumOf(shown, "tallies", name);
      total.textContent = numberText(count);
      (total.closest(".badge") ?? total).hidden = !count;
    }
  }
  // What matches must not stay behind a closed group, and what a filter opened closes with it.
  for (const group of all(".group, .operator")) {
    const wanted = !group.hidden && (group.matches(".group") ? filtering : Boolean(filters.op.value));
    if (wanted && !group.open) group.open = group.openedByFilter = true;
    if (!wanted && group.openedByFilter) group.open = group.openedByFilter = false;
  }
  for (const link of all("nav a")) link.hidden = document.getElementById(link.hash.slice(1)).hidden;
  document.getElementById("no-match").hidden = !filtering || all("main > section").some((each) => !each.hidden);
  countCases();
}

function countCases() {
  const caption = document.getElementById("counted");
  if (!caption) return;
  const operators = all(".operator").filter((operator) => hasOperator(operator.dataset));
  for (const tile of all(".tiles [data-verdict]")) {
    const count = sumOf(operators, "cases", tile.dataset.verdict);
    tile.firstElementChild.textContent = numberText(count);
    tile.className = count ? tile.dataset.verdict.replace(" ", "-") : "empty";
  }
  caption.hidden = !filters.op.value;
  caption.textContent = `These counts are of ${filters.op.value} only. The verdict above is the whole run's.`;
}

// The address ends in #ANCHOR&op=OPERATOR&verdict=VERDICT, of which any part may be missing.
function readAddress() {
  const parts = [...new URLSearchParams(location.hash.slice(1))];
  return { anchor: parts.find(([, value]) => !value)?.[0] ?? "", chosen: new Map(parts.filter(([, value]) => value)) };
}

function writeAddress(anchor) {
  const chosen = Object.entries(filters).filter(([, filter]) => filter.value);
  const parts = [encodeURIComponent(anchor), ...chosen.map(([name, { value }]) => `${name}=${encodeURIComponent(value)}`)];
  history.replaceState(null, "", `#${parts.filter(Boolean).join("&")}`);
}

function setFilters(chosen) {
  for (const [name, filter] of Object.entries(filters)) {
    filter.value = chosen.get(name) ?? "";
    if (filter.selectedIndex < 0) filter.value = "";
  }
  applyFilters();
}
