// A table of cells is one tab stop. The arrow keys move within it, and the cell in focus shows its reasons.
const STEPS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };
const isCell = (element) => element?.matches("[data-cell]");

function prepareCells(within) {
  for (const table of all(".matrix", within)) table.querySelector("[data-cell]").tabIndex = 0;
  dimCells(within);
}

function dimCells(within) {
  // A gate filters by kind of change, which cells do not have.
  const verdict = document.getElementById("counted") ? filters.verdict.value.replace("-", " ") : "";
  for (const cell of all("[data-cell]", within)) cell.classList.toggle("dimmed", !cell.title.includes(verdict));
}

function cellName(cell) {
  const [versions, modes] = cell.closest("table").tHead.rows;
  const columns = [...versions.cells].flatMap((heading) => Array(heading.colSpan).fill(heading.textContent));
  const dtype = cell.parentElement.cells[0].textContent;
  return [columns[cell.cellIndex], columns[0], dtype, modes?.cells[cell.cellIndex].textContent].filter(Boolean).join(" ");
}

function closeExplanation(within) {
  for (const selected of all("[aria-selected]", within)) selected.removeAttribute("aria-selected");
  within.querySelector(".explanation").replaceChildren();
}

function explain(cell) {
  const within = cell.closest(".cells");
  const panel = within.querySelector(".explanation");
  const { texts, entries } = JSON.parse(panel.dataset.explanations);
  const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  closeExplanation(within);
  cell.setAttribute("aria-selected", "true");
  panel.append(
    element("b", `${cellName(cell)}: ${cell.title}`),
    ...entries[cell.dataset.cell].map(([count, text]) => element("p", `${count ? numberText(count) : ""} ${texts[text]}`.trim())),
  );
}

function focusCell(cell) {
  const previous = cell.closest("table").querySelector("[tabindex]");
  cell.tabIndex = 0;
  cell.focus({ preventScroll: true });
  if (previous !== cell) previous.removeAttribute("tabindex");
  explain(cell);
}

function neighbour(cell, key) {
  const rows = cell.closest("tbody").rows;
  const inRow = all("[data-cell]", cell.parentElement);
  if (!STEPS[key]) return { Home: inRow[0], End: inRow.at(-1), Enter: cell, " ": cell }[key];
  const [down, right] = STEPS[key];
  for (let distance = 1; ; distance++) {
    const next = rows[cell.parentElement.sectionRowIndex + distance * down]?.cells[cell.cellIndex + distance * right];
    if (!next || isCell(next)) return next ?? cell;
  }
}

document.addEventListener("click", ({ target }) => isCell(target) && focusCell(target));
document.addEventListener("focusin", ({ target }) => isCell(target) && explain(target));
document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (!isCell(target) || event.altKey || event.metaKey) return;
  if (key === "Escape") closeExplanation(target.closest(".cells"));
  const next = neighbour(target, key);
  if (!next) return;
  event.preventDefault();
  focusCell(next);
  next.scrollIntoView({ block: "nearest", inline: "nearest" });
});
