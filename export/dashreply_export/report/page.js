// Filters every list by the search box, and paginates it so that a large catalogue renders quickly.
const INITIAL_ROW_COUNTS = { changes: 50, groups: 200 };
const DEFAULT_ROW_COUNT = 10;
const PAGE_SIZE = 200;

const searchInput = document.querySelector("input");
const normaliseText = (text) => text.normalize("NFKD").replace(/\p{M}|['’]/gu, "").toLowerCase();

class FilteredList {
  constructor(section) {
    this.section = section;
    this.rows = [...section.querySelectorAll("tbody tr")];
    this.texts = this.rows.map((row) =>
      normaliseText([...row.querySelectorAll("bdi, small, button")].map((part) => part.textContent).join("\n")),
    );
    this.countLabels = document.querySelectorAll(`#${section.id} .count, [href="#${section.id}"] .count`);
    this.moreButton = section.appendChild(document.createElement("button"));
    this.moreButton.className = "show-more";
    this.moreButton.addEventListener("click", () => this.showRows(this.limit + PAGE_SIZE));
  }

  filterRows(matches) {
    this.matchingRows = this.rows.filter((row, index) => matches(this.texts[index], row));
    const [matchCount, rowCount] = [this.matchingRows, this.rows].map((rows) => rows.length.toLocaleString("en"));
    const countText = matchCount === rowCount ? rowCount : `${matchCount} of ${rowCount}`;
    for (const label of this.countLabels) label.textContent = countText;
    this.section.classList.toggle("unmatched", !this.matchingRows.length);
    this.showRows(INITIAL_ROW_COUNTS[this.section.id] ?? DEFAULT_ROW_COUNT);
  }

  showRows(limit) {
    this.limit = limit;
    const visibleRows = new Set(this.matchingRows.slice(0, limit));
    for (const row of this.rows) if (row.hidden === visibleRows.has(row)) row.hidden = !row.hidden;
    this.moreButton.hidden = this.matchingRows.length <= limit;
    const remainingCount = this.matchingRows.length - visibleRows.size;
    this.moreButton.textContent = `Show more (${remainingCount.toLocaleString("en")} left)`;
  }
}

const lists = [...document.querySelectorAll("section:not(#size)")].map((section) => new FilteredList(section));

function applySearch() {
  const words = normaliseText(searchInput.value).split(/\s+/);
  for (const list of lists) list.filterRows((text) => words.every((word) => text.includes(word)));
}

function showGroup(name) {
  searchInput.value = name;
  applySearch();
  const groups = lists.find((list) => list.section.id === "groups");
  groups.filterRows((_, row) => row.cells[0].textContent === name);
  groups.section.scrollIntoView();
}

searchInput.addEventListener("input", applySearch);
document.addEventListener("click", ({ target }) => target.matches(".group") && showGroup(target.textContent));
applySearch();
document.body.classList.add("ready");
