const PAGE = 200;  // laying out ten thousand rows at once would take seconds
const body = document.querySelector("tbody");
const headings = [...document.querySelectorAll("th")];
const [filter, more, hideNames] = ["filter", "more", "hide-names"].map((id) => document.getElementById(id));
const collator = new Intl.Collator(undefined, { numeric: true });
let rows = [...body.rows];
let most = PAGE;

function show() {
  const wanted = filter.value.trim().toLowerCase();
  const matches = rows.filter((row) => row.textContent.toLowerCase().includes(wanted));
  body.replaceChildren(...matches.slice(0, most));
  more.hidden = matches.length <= most;
  more.textContent = `Show all ${matches.length.toLocaleString("en")}`;
}

function sortBy(heading, descending) {
  const numeric = heading.classList.contains("n");
  const keyed = rows.map((row) => {
    const text = row.cells[heading.cellIndex].textContent;
    return { row, text, value: parseFloat(text) };
  });
  const sign = descending ? -1 : 1;
  // Whichever way the scores run, the rows without one come last.
  keyed.sort((a, b) =>
    numeric ? isNaN(a.value) - isNaN(b.value) || sign * (a.value - b.value) || 0 : sign * collator.compare(a.text, b.text));
  rows = keyed.map(({ row }) => row);
  headings.forEach((other) => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  show();
}

// In alphabetical order, or under a filter, a row without its name is still someone's.
function anonymise() {
  filter.value = "";
  headings.filter((heading) => !heading.classList.contains("private")).reverse().forEach((h) => sortBy(h, true));
  sortBy(document.getElementById("by-score"), true);
}

for (const heading of headings) {
  heading.addEventListener("click", () => sortBy(heading, heading.getAttribute("aria-sort") === "ascending"));
}
// Following the link would take #anonymous out of the address, and a reload would show the names.
document.querySelector(".alert a")?.addEventListener("click", (click) => {
  click.preventDefault();
  document.getElementById("review").scrollIntoView();
});
filter.addEventListener("input", show);
more.addEventListener("click", () => { most = Infinity; show(); });
addEventListener("beforeprint", () => more.click());
hideNames.addEventListener("change", () => {
  history.replaceState(null, "", hideNames.checked ? "#anonymous" : "#");
  if (hideNames.checked) anonymise();
});
show();
if (hideNames.checked) anonymise();
