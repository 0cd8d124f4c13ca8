// Unpacks what matrix.py packed, and lists tests.
const data = JSON.parse(document.getElementById("tests").textContent);
const TAGS = Object.keys(data.tags);
const LISTED_AT_ONCE = 100;
const textsAt = (indexes) => indexes.map((index) => data.texts[index]);
const number = (count) => count.toLocaleString("en");
const gravest = (tags) => TAGS.find((tag) => tags.includes(tag));

function unpackTest([column, cases, finding, ...indexes], op, family) {
  const [name, tagText, error, build, note] = textsAt(indexes);
  const id = (name[0] === "*" ? op : "") + name.slice(1);
  const tags = tagText.split(" ");
  // A second tag says more than "pass" does, and a known failure is less grave than its status.
  const state = tags.includes("known") ? "known" : gravest(tags.filter((tag) => tag !== "pass")) ?? "pass";
  const words = `${id} ${family} ${tagText}`.toLowerCase();
  return { id, family, column, cases, finding, tags, state, error, build, note, words };
}

const tables = Object.entries(data.tables).map(([name, { columns, rows }]) => ({
  element: document.getElementById(`matrix-${name}`),
  columns: columns.map(textsAt).map(([group, label, name, meaning]) => ({ group, label, name, meaning })),
  rows: rows.map((row) => {
    const [family, op, detail] = textsAt(row.slice(0, 3));
    return { family, label: `${op} ${detail}`.trim(), tests: row[3].map((test) => unpackTest(test, op, family)) };
  }),
}));
const allTests = tables.flatMap((table) => table.rows.flatMap((row) => row.tests));

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function addTestLine(body, test) {
  const line = body.insertRow();
  add(line, "td", { textContent: test.id, className: "ids" });
  const status = line.insertCell();
  for (const tag of test.tags) add(status, "span", { textContent: data.tags[tag], className: `tag ${tag}` });
  add(line, "td", { textContent: test.cases ? number(test.cases) : "", className: "figure cases" });
  add(line, "td", { textContent: test.error, className: "error" });
  add(line, "td", { textContent: test.build, className: "build" });
  const notes = add(line, "td", { className: "notes" });
  const anchor = `finding-${test.finding}`;
  if (document.getElementById(anchor)) add(notes, "a", { textContent: test.note, href: `#${anchor}` });
  else notes.append(test.note);
  for (const [label, href] of data.links[test.id] ?? []) add(notes, "a", { textContent: label, href, className: "file" });
}

function listTests(place, tests) {
  place.replaceChildren(document.getElementById("test-list").content.cloneNode(true));
  const [body, button] = [place.querySelector("tbody"), place.querySelector("button")];
  button.onclick = () => {
    for (const test of tests.slice(body.rows.length, body.rows.length + LISTED_AT_ONCE)) addTestLine(body, test);
    button.textContent = `Show more (${number(tests.length - body.rows.length)} left)`;
    button.hidden = body.rows.length === tests.length;
  };
  button.onclick();
}

const gravestFirst = (tests) => [...tests].sort((a, b) => TAGS.indexOf(a.state) - TAGS.indexOf(b.state));
const dialog = document.getElementById("chosen");

function showInDialog(title, tests) {
  dialog.querySelector("h3").textContent = title;
  listTests(dialog.lastElementChild, gravestFirst(tests));
  dialog.showModal();
}

// A click on the backdrop has the dialog itself as its target.
dialog.addEventListener("click", ({ target }) => {
  if (target === dialog || target.closest("a[href^='#']")) dialog.close();
});
