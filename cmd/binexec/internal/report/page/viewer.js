
/** @param {string} instruction */
const addressOf = (instruction) => instruction.slice(0, instruction.indexOf(" "));

/**
 * A row of a listing. Its first column is a sign for its classes, so that they show without colour.
 * @param {string} classes
 * @param {string|number} label
 * @param {(Node|string)[]} content
 */
const listingRow = (classes, label, content) =>
  html("div", { class: `row ${classes}` }, [html("span", { class: "label" }, [String(label)]), html("span", {}, content)]);

/** @param {Mark[]} marks */
const remarksOf = (marks) => html("div", { class: "remarks" }, marks.map((mark) => html("span", { class: `tag ${mark.kind}` }, [mark.text])));

/** One function's graph, source and disassembly, at #code/FUNCTION[/ADDRESS[/TARGET]]. */
class Viewer {
  /** @param {Code} code */
  constructor(code) {
    this.code = code;
    this.functions = new Map(code.functions.map((f) => [f.id, f]));
    this.dialog = byId("viewer");
    this.graph = new Graph((block) => this.select(block, 0, this.graph));
    addEventListener("hashchange", () => this.route());
    byId("close").addEventListener("click", () => this.dialog.close());
    byId("callers").addEventListener("change", (event) => (location.hash = event.target.value));
    byId("way").addEventListener("change", () => {
      this.show(this.func);
      this.select(this.block, this.instruction);
    });
    this.dialog.addEventListener("keydown", (event) => this.press(event));
    this.dialog.addEventListener("close", () => {
      if (!this.dialog.open && location.hash.startsWith("#code/")) history.pushState(null, "", "#");
    });
  }

  route() {
    const [kind, id, address, target] = location.hash.split("/");
    if (kind !== "#code") {
      this.dialog.close();
      return;
    }
    if (target) byId("way").value = target;
    if (!this.dialog.open) this.dialog.showModal();
    this.show(this.functions.get(id));
    this.selectAddress(address);
    byId("graph").focus();
  }

  /** @param {Func|undefined} f */
  show(f) {
    const callers = f?.body?.callers ?? [];
    this.func = f;
    byId("function-name").textContent = f?.name ?? "";
    byId("function-facts").textContent = f ? `${this.code.files[f.file]}+${f.address} · ${count(f.covered)} of ${count(f.blocks)} blocks (${percent(f)})` : "";
    byId("callers").replaceChildren(new Option("Called from…", ""), ...callers.map((call) => new Option(call.name, call.href)));
    byId("callers").hidden = callers.length === 0;
    byId("source").hidden = !f?.body?.source;
    if (!f?.body) {
      this.graph.clear("This function's code was left out of the page. binexec cfg --function prints it.");
      byId("disassembly").replaceChildren();
      return;
    }
    this.graph.draw(f, (block) => this.classesOf([block]), (block) => block.code.flatMap((line) => this.marksAt(line)));
    this.showDisassembly(f.body);
    this.showSource(f.body);
  }

  /** @param {Block[]} blocks */
  classesOf(blocks) {
    const covered = blocks.filter((block) => block.covered).length;
    const way = blocks.some((block) => block.ways?.includes(Number(byId("way").value))) ? " way" : "";
    return (covered === 0 ? "missed" : covered === blocks.length ? "covered" : "partly") + way;
  }

  /** @param {string} instruction */
  marksAt(instruction) {
    return this.func.marks?.filter((mark) => mark.address === addressOf(instruction)) ?? [];
  }

  /** @param {Body} body */
  showDisassembly(body) {
    this.listed = body.blocks.map((block, index) => {
      const classes = this.classesOf([block]);
      const rows = block.code.map((line, n) => {
        const text = line.slice(line.indexOf(" ") + 2);
        const isCall = block.callee && n === block.code.length - 1;
        const literal = block.literals?.[n] ? html("span", { class: "literal" }, [block.literals[n]]) : "";
        const row = listingRow(classes, addressOf(line), [isCall ? html("a", { href: block.callee }, [text]) : text, literal, remarksOf(this.marksAt(line))]);
        row.addEventListener("click", () => this.select(index, n, byId("disassembly")));
        return row;
      });
      return html("div", { class: "group" }, rows);
    });
    byId("disassembly").replaceChildren(html("div", { class: "file" }, ["Disassembly"]), ...this.listed);
  }

  /** @param {Body} body */
  showSource(body) {
    const source = body.source ?? [];
    /** @type {{block: number, instruction: number}[][]} */
    const uses = source.map(() => []);
    body.blocks.forEach((block, index) => block.rows?.forEach((row, instruction) => uses[row]?.push({ block: index, instruction })));
    this.sourceRows = source.map(({ line, text }, n) => {
      if (!line) return html("div", { class: "file" }, [text]);
      const blocks = uses[n].map((use) => body.blocks[use.block]);
      const marks = uses[n].flatMap((use) => this.marksAt(body.blocks[use.block].code[use.instruction]));
      const row = listingRow(blocks.length > 0 ? this.classesOf(blocks) : "", line, [text, remarksOf(marks)]);
      row.classList.toggle("resumes", source[n - 1].line < line - 1);
      if (blocks.length > 0) row.addEventListener("click", () => this.select(uses[n][0].block, uses[n][0].instruction, byId("source")));
      return row;
    });
    byId("source").replaceChildren(...this.sourceRows);
  }

  /** @param {string|undefined} address */
  selectAddress(address) {
    const body = this.func?.body;
    if (!body) return;
    const indexIn = (block) => block.code.findIndex((line) => addressOf(line) === address);
    const block = body.blocks.findIndex((b) => indexIn(b) >= 0);
    if (block < 0) this.select(body.entry, 0);
    else this.select(block, indexIn(body.blocks[block]));
  }

  /**
   * Selects an instruction in all panes, and scrolls to it in those other than the origin.
   * @param {number} block
   * @param {number} instruction
   * @param {Graph|HTMLElement} [origin]
   */
  select(block, instruction, origin) {
    const body = this.func?.body;
    if (!body?.blocks[block]) return;
    this.block = block;
    this.instruction = instruction;
    this.graph.select(block, origin !== this.graph);
    for (const row of this.dialog.querySelectorAll(".row.selected")) row.classList.remove("selected");
    for (const row of [this.listed[block].children[instruction], this.sourceRows[body.blocks[block].rows?.[instruction]]]) {
      row?.classList.add("selected");
      const pane = row?.closest(".listing");
      if (pane && pane !== origin) pane.scrollTo(0, row.offsetTop - pane.clientHeight / 2);
    }
  }

  selectNextMark() {
    const addresses = [...new Set(this.func.marks?.map((mark) => mark.address))];
    const current = addressOf(this.func.body.blocks[this.block].code[this.instruction]);
    if (addresses.length > 0) this.selectAddress(addresses[(addresses.indexOf(current) + 1) % addresses.length]);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target instanceof HTMLSelectElement || !this.func?.body) return;
    const callee = this.func.body.blocks[this.block].callee;
    const actions = {
      j: () => this.select(this.block + 1, 0),
      k: () => this.select(this.block - 1, 0),
      n: () => this.selectNextMark(),
      c: () => callee && (location.hash = callee),
      "+": () => this.graph.zoomBy(zoomStep),
      "=": () => this.graph.zoomBy(zoomStep),
      "-": () => this.graph.zoomBy(1 / zoomStep),
      0: () => this.graph.fit(),
    };
    actions[event.key]?.();
  }
}
