
const firstRows = 25;
const furtherRows = 500;

/** @type {Object<string, (f: Func) => string|number>} */
const sortKeys = {
  name: (f) => f.name,
  address: (f) => Number(f.address),
  blocks: (f) => f.blocks,
  covered: (f) => f.covered,
  missed: (f) => f.blocks - f.covered,
  share: (f) => f.covered / f.blocks,
};

/** @type {Object<string, (f: Func) => boolean>} */
const extents = {
  any: () => true,
  partly: (f) => f.covered > 0 && f.covered < f.blocks,
  fully: (f) => f.covered === f.blocks,
  never: (f) => f.covered === 0,
  marked: (f) => f.marks !== undefined,
};

/** The functions, sorted and filtered. Only the first rows are in the document. */
class FunctionTable {
  /** @param {Code} code */
  constructor(code) {
    this.code = code;
    this.functions = [...code.functions];
    this.headings = byId("table").querySelectorAll("th[data-key]");
    this.key = "";
    this.ascends = false;
    for (const id of ["filter", "extent", "file"]) byId(id).addEventListener("input", () => this.show(firstRows));
    byId("more").addEventListener("click", () => this.show(this.limit + furtherRows));
    for (const heading of this.headings) heading.addEventListener("click", () => this.sortBy(heading.dataset.key));
    addEventListener("keydown", (event) => {
      if (event.key === "/" && event.target !== byId("filter") && !byId("viewer").open) {
        event.preventDefault();
        byId("filter").focus();
      }
    });
  }

  /** @param {string} key */
  sortBy(key) {
    this.ascends = key === this.key ? !this.ascends : key === "name" || key === "address";
    this.key = key;
    const value = sortKeys[key];
    const sign = this.ascends ? 1 : -1;
    this.functions.sort((f, g) => sign * ((value(f) > value(g)) - (value(f) < value(g))) || g.blocks - f.blocks);
    for (const heading of this.headings) {
      heading.ariaSort = heading.dataset.key !== key ? null : this.ascends ? "ascending" : "descending";
    }
    this.show(this.limit ?? firstRows);
  }

  /** @param {number} limit */
  show(limit) {
    this.limit = limit;
    const text = byId("filter").value.trim().toLowerCase();
    const file = byId("file").value;
    const matching = this.functions
      .filter(extents[byId("extent").value])
      .filter((f) => (file === "all" || f.file === Number(file)) && [f.name, f.address, ...(f.imports ?? [])].some((word) => word.toLowerCase().includes(text)));
    const shown = matching.slice(0, limit);
    byId("table").tBodies[0].replaceChildren(...shown.map((f) => this.row(f, file === "all")));
    byId("matches").textContent = `${count(shown.length)} of ${count(matching.length)} shown`;
    byId("more").hidden = shown.length === matching.length;
  }

  /**
   * @param {Func} f
   * @param {boolean} namesFile
   */
  row(f, namesFile) {
    const name = html("td", {}, [f.body ? html("a", { class: "code", href: `#code/${f.id}` }, [f.name]) : html("span", { class: "code" }, [f.name])]);
    if (namesFile) name.append(" ", html("span", { class: "aside" }, [this.code.files[f.file]]));
    for (const kind of new Set(f.marks?.map((mark) => mark.kind))) name.append(" ", html("span", { class: `tag ${kind}` }, [kind]));
    const imports = f.imports?.join(", ") ?? "";
    return html("tr", {}, [
      name,
      html("td", { class: "imports aside", title: imports }, [imports]),
      html("td", { class: "number code aside" }, [f.address]),
      ...[f.blocks, f.covered, f.blocks - f.covered].map((n) => html("td", { class: "number" }, [count(n)])),
      html("td", { class: "bar" }, [html("progress", { value: f.covered, max: f.blocks, "aria-label": "coverage" })]),
      html("td", { class: "number" }, [percent(f)]),
    ]);
  }
}
