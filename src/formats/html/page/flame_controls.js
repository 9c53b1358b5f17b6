// What the pointer, the keys and the search field do to the flame graph.

class FlameControls {
  constructor(panel) {
    const data = JSON.parse(panel.querySelector("script").textContent);
    this.topDown = new FlameTree(data, data.frames);
    this.bottomUp = new FlameTree(data, data.bottomUpFrames);
    this.isWanted = () => false;  // whether a function matches the search
    panel.append(document.getElementById("flame-controls").content);
    panel.querySelector(".tools").append(panel.querySelector(".keys"));
    this.panel = panel;
    this.field = panel.querySelector("input");
    this.viewport = panel.querySelector(".viewport");
    this.view = new FlameView(this.viewport);
    this.view.show(this.topDown);

    this.viewport.addEventListener("click", (event) => this.click(event));
    this.viewport.addEventListener("pointermove", (event) => this.point(event));
    this.viewport.addEventListener("pointerleave", hideTip);
    this.viewport.addEventListener("keydown", (event) => this.press(event));
    this.field.addEventListener("input", () => this.searchForText());
    this.field.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.goToMatch(1);
      if (event.key === "Enter" || event.key === "Escape") this.viewport.focus();
      if (event.key === "Escape") this.clearSearch();
    });
    panel.querySelector(".reset").addEventListener("click", () => this.zoom(this.tree.root));
    panel.querySelector(".invert").addEventListener("click", () => this.invert());
    panel.querySelector(".flip").addEventListener("click", () => this.flip());
    addEventListener("beforeprint", () => this.setPrinting(true));
    addEventListener("afterprint", () => this.setPrinting(false));
    addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      panel.parentElement.scrollIntoView();
      this.field.focus();
      this.field.select();
    });
    this.describe();
    this.select(this.tree.root);
  }

  get tree() {
    return this.view.tree;
  }

  describe() {
    const isTopDown = this.tree === this.topDown;
    const { hasRootAtBottom } = this.view;
    const side = hasRootAtBottom ? "above" : "below";
    this.panel.querySelector(".invert").textContent = `${isTopDown ? "Bottom-up" : "Top-down"} [M]`;
    this.panel.querySelector(".flip").textContent = `Root at the ${hasRootAtBottom ? "top" : "bottom"} [F]`;
    this.panel.querySelector(".direction").textContent = isTopDown
      ? `Top-down: what a function calls is drawn ${side} it.`
      : `Bottom-up: the first row has each function's own share, and its callers are drawn ${side} it.`;
  }

  // Switches between top-down and bottom-up, and stays with the selected function.
  invert() {
    const { id } = this.view.selected.function;
    hideTip();
    this.view.show(this.tree === this.topDown ? this.bottomUp : this.topDown);
    this.describe();
    this.search(this.isWanted);
    const frames = id === undefined ? [] : this.tree.frames.filter((frame) => frame.function.id === id);
    this.select(frames.sort((a, b) => b.weight - a.weight)[0] ?? this.tree.root);
  }

  flip() {
    hideTip();
    this.view.hasRootAtBottom = !this.view.hasRootAtBottom;
    this.describe();
    this.select(this.view.selected);
  }

  setPrinting(isPrinting) {
    const { view } = this;
    view.isPrinting = isPrinting;
    this.select(view.selected);
    const last = view.firstRow + FlameView.printedRows;
    this.panel.querySelector(".printed-rows").textContent = view.rows > FlameView.printedRows
      ? `The graph has ${view.rows.toLocaleString("en")} rows. Only rows ${view.firstRow + 1} to ${last} are printed.`
      : "";
  }

  select(frame) {
    if (!frame) return;
    const { view } = this;
    const isInSight = FlameTree.contains(view.zoomed, frame) || FlameTree.contains(frame, view.zoomed);
    if (!isInSight) view.zoomed = this.tree.root;
    view.selected = frame;
    view.layOut();
    view.scrollToSelection();

    const { name, module, fullName } = frame.function;
    this.panel.querySelector(".selection b").textContent = name;
    this.panel.querySelector(".selection span").textContent = frame.figures;
    this.panel.querySelector(".selection .faint").textContent = module && `${fullName || name} in ${module}`;
    this.panel.querySelector(".reset").disabled = view.zoomed === this.tree.root;
  }

  zoom(frame, selected = frame) {
    if (!(frame?.weight > 0)) return;
    hideTip();
    this.view.zoomed = frame;
    this.select(selected);
  }

  click(event) {
    this.zoom(this.view.boxOf.get(event.target)?.frame);
  }

  point(event) {
    const box = this.view.boxOf.get(event.target);
    if (!box) return hideTip();
    const { name, module } = box.frame.function;
    const text = box.narrow > 1
      ? `${box.narrow} narrow frames\nClick to zoom into the first, ${name}`
      : `${name}\n${box.frame.figures}\n${module}`;
    showTip(text.trimEnd(), event.clientX, event.clientY);
  }

  press(event) {
    const { selected, zoomed } = this.view;
    const [toRoot, fromRoot] = this.view.hasRootAtBottom ? ["ArrowDown", "ArrowUp"] : ["ArrowUp", "ArrowDown"];
    const action = {
      [toRoot]: () => this.select(selected.parent),
      [fromRoot]: () => this.select(selected.children.find((child) => FlameTree.contains(child, zoomed)) ??
                                    selected.children[0]),
      ArrowLeft: () => this.select(this.tree.neighbour(selected, -1, zoomed)),
      ArrowRight: () => this.select(this.tree.neighbour(selected, 1, zoomed)),
      Enter: () => this.zoom(selected),
      Backspace: () => this.zoom(zoomed.parent, selected),
      Escape: () => (zoomed === this.tree.root ? this.clearSearch() : this.zoom(this.tree.root, selected)),
      m: () => this.invert(),
      M: () => this.invert(),
      f: () => this.flip(),
      F: () => this.flip(),
      n: () => this.goToMatch(1),
      N: () => this.goToMatch(event.shiftKey ? -1 : 1),
    }[event.key];
    if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  }

  search(test) {
    this.isWanted = test;
    // Both trees give the same share if they are whole, and too small a one if they are cut.
    const trees = [this.topDown, this.bottomUp];
    const share = Math.max(...trees.map((tree) => tree.search(test)));
    const isExact = trees.some((tree) => tree.isWhole);
    const count = this.tree.matches.length;
    const found = `${count.toLocaleString("en")} ${count === 1 ? "match" : "matches"}, ` +
                  `in ${isExact ? "" : "at least "}${(share * 100).toFixed(1)}% of the profile`;
    const nothing = this.tree.isWhole ? "No match" : "No match among the frames in this page";
    this.panel.querySelector("output").textContent = this.field.value && (count > 0 ? found : nothing);
    this.view.layOut();
  }

  searchForText() {
    const text = this.field.value.toLowerCase();
    this.search(({ name }) => text !== "" && name.toLowerCase().includes(text));
  }

  clearSearch() {
    this.field.value = "";
    this.searchForText();
  }

  // Matches go from the widest to the narrowest.
  goToMatch(direction) {
    const { matches } = this.tree;
    const index = matches.indexOf(this.view.selected);
    this.select(index < 0 ? matches[0] : matches.at((index + direction) % matches.length));
  }

  // By its id, since overloads and the instances of a template share a name.
  showFunction(id, name) {
    this.field.value = name;
    this.search((other) => other.id === id);
    this.zoom(this.tree.root, this.tree.matches[0]);
    this.panel.parentElement.scrollIntoView();
    this.viewport.focus({ preventScroll: true });
  }
}
