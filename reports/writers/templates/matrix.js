// Draws the tables of operations and types, and moves through them by keyboard.

// Passes beside tests that did not run are not shown as a pass.
function cellState(tests) {
  const states = tests.map((test) => test.state);
  const state = gravest(states);
  const passed = (each) => each === "pass" || each === "measured";
  return passed(state) && !states.every(passed) ? "partial" : state;
}

function drawHeadings(grid, columns) {
  const head = grid.createTHead();
  const [groups, labels] = [head.insertRow(), head.insertRow()];
  add(groups, "th", { textContent: "Operation", rowSpan: 2, className: "corner" });
  columns.forEach((column, index) => {
    const starts = column.group !== columns[index - 1]?.group;
    if (starts) add(groups, "th", { textContent: column.group, scope: "colgroup" });
    else groups.lastChild.colSpan += 1;
    add(labels, "th", { textContent: column.label, title: column.meaning, scope: "col" });
  });
}

// A row with a failure, a change or a conflict goes to the top, since the box hides most rows.
function matchingRows(table, matching) {
  const [urgent, rest] = [[], []];
  for (const row of table.rows) {
    const tests = row.tests.filter((test) => matching.has(test));
    const rank = Math.min(...new Set(tests.map((test) => TAGS.indexOf(test.state))));
    if (rank < TAGS.indexOf("pass")) urgent.push({ ...row, tests, rank, family: "to look at first" });
    else if (tests.length) rest.push({ ...row, tests });
  }
  return [...urgent.sort((a, b) => a.rank - b.rank), ...rest];
}

// Only rows and columns with a matching test are drawn, and only such tests colour a cell.
function drawMatrix(table, matching) {
  const rows = matchingRows(table, matching);
  const used = new Set(rows.flatMap((row) => row.tests.map((test) => test.column)));
  const columns = [...table.columns.keys()].filter((column) => used.has(column));
  const grid = table.element.querySelector("table");
  grid.replaceChildren();
  table.element.hidden = !rows.length;
  drawHeadings(grid, columns.map((column) => table.columns[column]));
  const body = grid.createTBody();
  rows.forEach((row, index) => {
    if (row.family !== rows[index - 1]?.family) {
      const heading = add(add(body, "tr", { className: "family" }), "th", { colSpan: columns.length + 1 });
      add(heading, "span", { textContent: row.family });
    }
    const line = add(body, "tr");
    add(line, "th", { textContent: row.label, scope: "row", tests: row.tests, subject: row.label });
    const cells = [];
    for (const test of row.tests) (cells[test.column] ??= []).push(test);
    for (const column of columns) {
      const [tests, { name, meaning }] = [cells[column], table.columns[column]];
      const subject = `${row.label} ${name}${meaning && ` (${meaning})`}`;
      add(line, "td", tests && { className: cellState(tests), tests, subject });
    }
  });
  if (rows.length) body.rows[1].cells[0].tabIndex = 0;
}

function describeCell(cell) {
  const counts = TAGS.map((tag) => [cell.tests.filter((test) => test.state === tag).length, data.tags[tag]]);
  const said = counts.filter(([count]) => count).map((pair) => pair.join(" "));
  cell.title = cell.ariaLabel = `${cell.subject}: ${said.join(", ")}`;
}

// A table is one stop for the Tab key: the cell that was last visited.
function visit(cell) {
  cell.closest("table").querySelector("[tabindex]").removeAttribute("tabindex");
  cell.tabIndex = 0;
  cell.focus({ preventScroll: true });
  for (const each of [cell.closest(".scroll"), cell]) each.scrollIntoView({ block: "nearest", inline: "nearest" });
}

// The cell that a key leads to. Cells with no test are passed over.
function destination(cell, key) {
  const withTests = (cells) => [...cells].filter((each) => each?.tests);
  const across = withTests(cell.parentElement.cells);
  const down = withTests([...cell.closest("tbody").rows].map((row) => row.cells[cell.cellIndex]));
  const moved = (cells, by) => cells[Math.max(0, Math.min(cells.length - 1, cells.indexOf(cell) + by))];
  return {
    ArrowLeft: moved(across, -1),
    ArrowRight: moved(across, 1),
    ArrowUp: moved(down, -1),
    ArrowDown: moved(down, 1),
    PageUp: moved(down, -15),
    PageDown: moved(down, 15),
    Home: across[0],
    End: across.at(-1),
  }[key];
}

function choose(cell) {
  visit(cell);
  showInDialog(cell.subject, cell.tests);
}

for (const { element } of tables) {
  const onCell = (type, handle) =>
    element.addEventListener(type, (event) => event.target.tests && handle(event.target, event));
  onCell("click", choose);
  onCell("mouseover", describeCell);
  onCell("focusin", describeCell);
  onCell("keydown", (cell, event) => {
    const [chosen, next] = [["Enter", " "].includes(event.key), destination(cell, event.key)];
    if (event.altKey || event.metaKey || !(chosen || next)) return; // the browser's own keys, such as Back
    event.preventDefault();
    if (chosen) choose(cell);
    else visit(next);
  });
}
