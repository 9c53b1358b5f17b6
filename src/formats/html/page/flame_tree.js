// The flame graph's frames, from the data that flame.cpp writes. Nothing here recurses, because the tree is
// as deep as the target's stacks.

class FlameTree {
  constructor({ functions, looks, texts }, frames) {
    this.functions = functions.map(([name, module, fullName, id]) => ({ name, module: texts[module], fullName, id }));
    this.frames = [];  // each is followed by all its descendants
    this.matches = [];

    const path = [];
    for (let i = 0; i < frames.length; i += 3) {
      const [depth, function_, look] = frames.slice(i, i + 3);
      const [weight, style, figures] = looks[look];
      const parent = path[depth - 1];
      const before = parent?.children.at(-1);
      const frame = {
        depth,
        parent,
        weight,
        function: this.functions[function_],
        style: texts[style],
        figures: texts[figures],
        start: before ? before.start + before.weight : parent?.start ?? 0,
        children: [],
      };
      parent?.children.push(frame);
      path[depth] = frame;
      this.frames.push(frame);
    }
    this.root = this.frames[0];
    this.isWhole = !this.frames.some((frame) => frame.style === "left-out");
  }

  // Marks the frames whose function passes the test, and returns the share of the profile that is in them.
  search(test) {
    for (const function_ of this.functions) function_.isMatch = test(function_);
    let weight = 0;
    for (const frame of this.frames) {
      frame.isMatch = frame.function.isMatch && frame !== this.root && frame.style !== "left-out";
      frame.isUnderMatch = Boolean(frame.parent?.isMatch || frame.parent?.isUnderMatch);
      frame.holdsMatch = frame.isMatch;
      if (frame.isMatch && !frame.isUnderMatch) weight += frame.weight;
    }
    for (let i = this.frames.length - 1; i > 0; --i) {
      if (this.frames[i].holdsMatch) this.frames[i].parent.holdsMatch = true;
    }
    this.matches = this.frames.filter((frame) => frame.isMatch).sort((a, b) => b.weight - a.weight);
    return weight / this.root.weight;
  }

  static contains(outer, frame) {
    while (frame.depth > outer.depth) frame = frame.parent;
    return frame === outer;
  }

  // The nearest frame of the same row under `zoomed`, to the left (-1) or the right (1).
  neighbour(frame, direction, zoomed) {
    const row = this.frames.filter((other) => other.depth === frame.depth);
    const next = row[row.indexOf(frame) + direction];
    return next && FlameTree.contains(zoomed, next) ? next : undefined;
  }

  // The boxes to draw, with `zoomed` at full width. Siblings under the least weight share one box.
  layOut(zoomed, leastWeight) {
    const boxes = [];
    for (let frame = zoomed.parent; frame; frame = frame.parent) {
      boxes.push({ frame, start: zoomed.start, weight: zoomed.weight, isCaller: true });
    }
    const pending = [zoomed];
    while (pending.length > 0) {
      const frame = pending.pop();
      boxes.push({ frame, start: frame.start, weight: frame.weight });
      let run;
      for (const child of frame.children) {
        if (child.weight >= leastWeight) {
          pending.push(child);
          run = undefined;
          continue;
        }
        if (!run) boxes.push(run = { frame: child, start: child.start, weight: 0, narrow: 0 });
        run.weight += child.weight;
        run.narrow += 1;
        run.holdsMatch ||= child.holdsMatch;
      }
    }
    return boxes;
  }
}
