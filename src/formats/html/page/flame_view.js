// Draws a FlameTree. Only the rows in sight have elements, so the cost follows the pixels.

class FlameView {
  static rowPixels = 20;
  static narrowestPixels = 3;
  static characterPixels = 7.3;
  // What fits on A4 or Letter. The browser announces a print before it lays the page out for it.
  static printedPixels = 700;
  static printedRows = 40;

  constructor(viewport) {
    this.viewport = viewport;
    this.surface = viewport.firstElementChild;
    this.hasRootAtBottom = false;
    this.isPrinting = false;
    this.boxOf = new WeakMap();
    viewport.addEventListener("scroll", () => this.draw());
    addEventListener("resize", () => this.layOut());
  }

  show(tree) {
    this.tree = tree;
    this.zoomed = tree.root;
    this.selected = tree.root;
  }

  get pixels() {
    return this.isPrinting ? FlameView.printedPixels : this.viewport.clientWidth;
  }

  layOut() {
    const leastWeight = this.zoomed.weight * FlameView.narrowestPixels / this.pixels;
    this.boxes = this.tree.layOut(this.zoomed, leastWeight);
    const { selected } = this;
    if (!this.boxes.some((box) => box.frame === selected && !box.narrow)) {
      this.boxes.push({ frame: selected, start: selected.start, weight: selected.weight });
    }
    this.rows = this.boxes.reduce((most, box) => Math.max(most, box.frame.depth + 1), 0);
    const belowTop = this.height - this.viewport.scrollTop;
    if (this.isPrinting) {
      // Paper does not scroll, so a deep graph gets the rows around the selection.
      const count = Math.min(this.rows, FlameView.printedRows);
      this.firstRow = Math.max(0, Math.min(selected.depth - (count >> 1), this.rows - count));
      this.height = count * FlameView.rowPixels;
    } else {
      this.firstRow = 0;
      // The viewport never shrinks, or the page would jump under the pointer.
      this.height = Math.max(this.rows * FlameView.rowPixels, this.viewport.clientHeight);
    }
    this.surface.style.height = `${this.height}px`;
    // New rows come at the top then, and must not push the root out of sight.
    if (this.hasRootAtBottom) this.viewport.scrollTop = this.height - belowTop;
    this.draw();
  }

  topOf(frame) {
    const fromRoot = (frame.depth - this.firstRow) * FlameView.rowPixels;
    return this.hasRootAtBottom ? this.height - FlameView.rowPixels - fromRoot : fromRoot;
  }

  scrollToSelection() {
    const { viewport } = this;
    const top = this.topOf(this.selected);
    const margin = 3 * FlameView.rowPixels;
    const least = top + margin - viewport.clientHeight;
    viewport.scrollTop = Math.min(top - margin, Math.max(viewport.scrollTop, least));
    this.draw();
  }

  draw() {
    const spare = 10 * FlameView.rowPixels;
    const { scrollTop, clientHeight } = this.viewport;
    const from = this.isPrinting ? 0 : scrollTop - spare;
    const to = this.isPrinting ? this.height : scrollTop + clientHeight + spare;
    const { pixels } = this;
    const elements = new DocumentFragment();
    for (const box of this.boxes) {
      const top = this.topOf(box.frame);
      if (top >= from && top < to) elements.append(this.elementOf(box, pixels));
    }
    this.surface.replaceChildren(elements);
  }

  elementOf(box, fullPixels) {
    const { frame } = box;
    const width = box.weight / this.zoomed.weight;
    const result = box.narrow
      ? element("div", "narrow")
      : element("div", frame.style, FlameView.label(frame, width * fullPixels));
    if (["program", "library"].includes(frame.style)) {
      result.classList.add(`shade-${frame.function.name.length % 3}`);
    }
    result.classList.toggle("caller", Boolean(box.isCaller));
    result.classList.toggle("match", Boolean(box.narrow ? box.holdsMatch : frame.isMatch));
    result.classList.toggle("selected", frame === this.selected && !box.narrow);
    result.style.top = `${this.topOf(frame)}px`;
    result.style.left = `${(box.start - this.zoomed.start) / this.zoomed.weight * 100}%`;
    result.style.width = `${width * 100}%`;
    this.boxOf.set(result, box);
    return result;
  }

  // A name that is too long loses its scopes first, and then its end.
  static label(frame, pixels) {
    const room = Math.floor((pixels - 7) / FlameView.characterPixels);
    if (room < 3) return "";
    const sign = { grown: "+ ", shrunk: "− " }[frame.style] ?? "";
    const { name } = frame.function;
    if (sign.length + name.length <= room) return sign + name;
    const own = [...(sign + name.split("::").at(-1))];
    return own.length <= room ? own.join("") : `${own.slice(0, room - 1).join("")}…`;
  }
}
