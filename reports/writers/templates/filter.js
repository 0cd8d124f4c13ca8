// Filters the results. The page's address holds the filter, so that Back, a reload and a link all bring it back.
const form = document.getElementById("filters");
const FIELDS = ["q", "family", "status", "finding"];
const TYPING_PAUSE = 120; // milliseconds
let drawnFor, typing;

// Every word must occur, in any order. A star stands for any text, as it does on the command line.
const searchWords = (text) => text.toLowerCase().replaceAll("cv_", "").split(/[\s,*]+/).filter(Boolean);

function matchingTests({ q, family, status, finding }) {
  const wanted = status === "failing" ? data.failing : [status];
  const candidates = allTests.filter(
    (test) =>
      (!family || test.family === family) &&
      (!status || test.tags.some((tag) => wanted.includes(tag))) &&
      (!finding || test.finding === Number(finding)),
  );
  const words = searchWords(q);
  const having = (textOf) => candidates.filter((test) => words.every((word) => textOf(test).includes(word)));
  const byName = having((test) => test.words);
  return byName.length ? byName : having((test) => `${test.words} ${test.note.toLowerCase()}`);
}

// "abs" lists abs before absdiff.
function bestFirst(tests, words) {
  const score = (test) => {
    const id = test.id.toLowerCase();
    const parts = [id, ...id.split("-")];
    return words.filter((word) => parts.includes(word) || parts.includes(`cl_${word}`)).length;
  };
  const scored = gravestFirst(tests).map((test) => [score(test), test]);
  return scored.sort((a, b) => b[0] - a[0]).map(([, test]) => test);
}

function draw() {
  const filter = Object.fromEntries(FIELDS.map((name) => [name, form.elements[name].value]));
  if (drawnFor === JSON.stringify(filter)) return;
  drawnFor = JSON.stringify(filter);
  const tests = matchingTests(filter);
  const matching = new Set(tests);
  for (const table of tables) drawMatrix(table, matching);
  const list = document.getElementById("matching");
  list.hidden = !tests.length || !Object.values(filter).some(Boolean);
  if (!list.hidden) listTests(list.lastElementChild, bestFirst(tests, searchWords(filter.q)));
  const count = `${number(tests.length)} of ${number(allTests.length)} tests`;
  form.elements.count.value = tests.length || !allTests.length ? count : "No test matches.";
}

function fillForm(address) {
  for (const name of FIELDS) {
    const field = form.elements[name];
    field.value = new URL(address).searchParams.get(name) ?? "";
    if (field.selectedIndex < 0) field.value = ""; // the address names something that this report does not have
  }
}

// Other parts of the query are kept, since a server of CI artifacts may need them.
function addressOfForm() {
  const address = new URL(location);
  for (const name of FIELDS) {
    if (form.elements[name].value) address.searchParams.set(name, form.elements[name].value);
    else address.searchParams.delete(name);
  }
  return address;
}

function followForm() {
  clearTimeout(typing);
  draw();
  history.replaceState(null, "", addressOfForm());
}

function unfold(element) {
  for (let fold = element?.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
}

function followAddress() {
  fillForm(location);
  draw();
  unfold(document.getElementById(location.hash.slice(1)));
}

for (const family of [...new Set(allTests.map((test) => test.family))].sort()) {
  form.elements.family.add(new Option(family, family));
}
form.addEventListener("input", ({ target }) => {
  clearTimeout(typing);
  if (target.name === "q") typing = setTimeout(followForm, TYPING_PAUSE);
  else followForm();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  followForm();
});
form.elements.clear.addEventListener("click", () => {
  for (const name of FIELDS) form.elements[name].value = "";
  followForm();
});
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#finding-']");
  if (link) unfold(document.querySelector(link.hash));
});
for (const link of document.querySelectorAll("a[data-filter]")) {
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return; // it is to open in another tab
    event.preventDefault();
    fillForm(link.href);
    history.pushState(null, "", Object.assign(addressOfForm(), { hash: link.hash }));
    draw();
    document.querySelector(link.hash).scrollIntoView();
    form.elements.clear.focus({ preventScroll: true });
  });
}
for (const type of ["popstate", "hashchange", "pageshow"]) addEventListener(type, followAddress);
followAddress();
