
// These match the measures with which package cfgprint lays a graph out.
const lineHeight = 15;
const boxPadding = 7;
const maxColumns = 90;

const zoomStep = 1.3;
const firstScale = 0.85;
const leastReadableScale = 0.35;
const overviewWidth = 190;
const overviewHeight = 320;

/** A function's control-flow graph, which can be zoomed and dragged. */
class Graph {
  /** @param {(block: number) => void} onSelect */
  constructor(onSelect) {
    this.pane = byId("graph");
    this.overview = byId("overview");
    this.onSelect = onSelect;
    this.pane.addEventListener("scroll", () => this.moveFrame());
    for (const kind of ["pointerdown", "pointermove"]) this.overview.addEventListener(kind, (event) => event.buttons === 1 && this.jumpTo(event));
    byId("zoom-in").addEventListener("click", () => this.zoomBy(zoomStep));
    byId("zoom-out").addEventListener("click", () => this.zoomBy(1 / zoomStep));
    byId("zoom-fit").addEventListener("click", () => this.fit());
    this.pane.addEventListener("wheel", (event) => {
      if (event.ctrlKey) {
        event.preventDefault();
        this.zoomBy(zoomStep ** (-event.deltaY / 100));
      }
    });
    this.pane.addEventListener("pointermove", (event) => {
      if (event.buttons === 1 && event.pointerType === "mouse" && event.target !== this.pane) this.pane.scrollBy(-event.movementX, -event.movementY);
    });
  }

  /**
   * @param {Func} f
   * @param {(block: Block) => string} classesOf
   * @param {(block: Block) => Mark[]} marksOf
   */
  draw(f, classesOf, marksOf) {
    const { blocks, entry, picture } = f.body;
    if (!picture) {
      this.clear("This function is too large to draw.");
      return;
    }
    this.picture = picture;
    this.arrows = (picture.arrows ?? []).map((arrow) => {
      const mayHaveRun = blocks[arrow.from].covered && blocks[arrow.to].covered;
      return svg("g", { class: `arrow ${arrow.kind} ${mayHaveRun ? "" : "faint"}` }, [svg("path", { d: arrow.path }), svg("path", { class: "head", d: arrow.head })]);
    });
    this.boxes = blocks.map((block, index) => {
      const box = drawBox(picture.boxes[index], index === entry ? [`${f.name}:`, ...block.code] : block.code, marksOf(block));
      box.addEventListener("click", () => this.onSelect(index));
      return fill(box, { class: `block ${classesOf(block)}` }, []);
    });
    this.canvas = svg("svg", { viewBox: `0 0 ${picture.width} ${picture.height}` }, [...this.arrows, ...this.boxes]);
    this.pane.replaceChildren(this.canvas);
    this.drawOverview(blocks.map(classesOf));
    this.setScale(Math.max(firstScale, Math.min(1, this.pane.clientWidth / picture.width)));
  }

  /** @param {string} reason */
  clear(reason) {
    this.picture = undefined;
    this.overview.hidden = true;
    this.pane.replaceChildren(html("p", { class: "aside" }, [reason]));
  }

  /** @param {string[]} classes of each block */
  drawOverview(classes) {
    const { width, height, boxes } = this.picture;
    const scale = Math.min(overviewWidth / width, overviewHeight / height);
    this.frame = svg("rect", { class: "frame" });
    const size = { viewBox: `0 0 ${width} ${height}`, width: width * scale, height: height * scale };
    this.overview.replaceChildren(svg("svg", size, [...boxes.map((box, n) => svg("rect", { ...box, class: classes[n] })), this.frame]));
  }

  /** Shows in the overview which part is in view. */
  moveFrame() {
    if (!this.picture) return;
    const { scrollLeft, scrollTop, scrollWidth, scrollHeight, clientWidth, clientHeight } = this.pane;
    const scale = this.scale;
    fill(this.frame, { x: scrollLeft / scale, y: scrollTop / scale, width: clientWidth / scale, height: clientHeight / scale }, []);
    this.overview.hidden = scrollWidth * scrollHeight < 3 * clientWidth * clientHeight;
  }

  /** @param {PointerEvent} event in the overview */
  jumpTo(event) {
    const map = this.overview.firstChild.getBoundingClientRect();
    const { scrollWidth, scrollHeight, clientWidth, clientHeight } = this.pane;
    this.pane.scrollTo(((event.x - map.x) / map.width) * scrollWidth - clientWidth / 2, ((event.y - map.y) / map.height) * scrollHeight - clientHeight / 2);
  }

  /** @param {number} scale */
  setScale(scale) {
    this.scale = scale;
    fill(this.canvas, { width: this.picture.width * scale, height: this.picture.height * scale, class: scale < leastReadableScale ? "far" : "" }, []);
    this.moveFrame();
  }

  fittingScale() {
    return Math.min(1, this.pane.clientWidth / this.picture.width, this.pane.clientHeight / this.picture.height) * 0.98;
  }

  fit() {
    if (this.picture) this.setScale(this.fittingScale());
  }

  /** @param {number} factor */
  zoomBy(factor) {
    if (!this.picture) return;
    this.setScale(Math.max(this.fittingScale(), Math.min(2, this.scale * factor)));
    this.pane.querySelector(".block.selected")?.scrollIntoView({ block: "center", inline: "center" });
  }

  /**
   * @param {number} index
   * @param {boolean} reveals
   */
  select(index, reveals) {
    if (!this.picture) return;
    this.boxes.forEach((box, n) => box.classList.toggle("selected", n === index));
    this.picture.arrows?.forEach((arrow, n) => this.arrows[n].classList.toggle("selected", arrow.from === index || arrow.to === index));
    if (reveals) this.boxes[index].scrollIntoView({ block: "center", inline: "center" });
  }
}

/**
 * @param {Box} box
 * @param {string[]} lines
 * @param {Mark[]} marks
 */
function drawBox(box, lines, marks) {
  const texts = lines.map((line, n) =>
    svg("text", { x: boxPadding, y: boxPadding + (n + 1) * lineHeight - 4 }, [line.length > maxColumns ? `${line.slice(0, maxColumns - 1)}…` : line]));
  let right = box.width;
  const tags = [...new Set(marks.map((mark) => mark.kind))].map((kind) => {
    const width = 7 * kind.length + 10;
    right -= width + 4;
    return svg("g", { class: `tag ${kind}`, transform: `translate(${right} -11)` }, [
      svg("rect", { width, height: 16, rx: 8 }),
      svg("text", { x: width / 2, y: 12 }, [kind]),
    ]);
  });
  return svg("g", { transform: `translate(${box.x} ${box.y})` }, [svg("rect", { width: box.width, height: box.height, rx: 4 }), ...texts, ...tags]);
}
