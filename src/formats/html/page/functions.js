// Sorts, filters and shortens the list of functions.

function setUpFunctions(section, flame) {
  const shortLength = 20;
  const list = section.querySelector(".rows");
  const rows = [...list.children];
  const textOf = (row, part) => row.querySelector(part).textContent;
  section.querySelector(".heading").before(document.getElementById("function-controls").content);
  const [field, more, count] = section.querySelector(".tools").children;
  const printNote = element("p", "note in-print");
  list.after(printNote);
  let isShort = true;

  function update() {
    const text = field.value.toLowerCase();
    let found = 0;
    for (const row of list.children) {
      const matches = `${textOf(row, ".name")} ${textOf(row, ".module")}`.toLowerCase().includes(text);
      if (matches) found += 1;
      row.hidden = !matches || (isShort && found > shortLength);
    }
    more.hidden = found <= shortLength;
    more.textContent = isShort ? `Show all ${found}` : `Show the top ${shortLength}`;
    count.textContent = text && `${found} of the ${rows.length} listed ${found === 1 ? "matches" : "match"}`;
    printNote.textContent = isShort && found > shortLength ? `Only the top ${shortLength} are printed.` : "";
  }

  const sorters = [...section.querySelectorAll("[data-sort]")].map((heading) => {
    const share = (row) => Number(row.dataset[heading.dataset.sort]);
    const button = element("button", "", heading.textContent);
    heading.replaceChildren(button);
    button.addEventListener("click", () => {
      for (const other of sorters) other.setAttribute("aria-pressed", other === button);
      list.append(...[...rows].sort((a, b) => share(b) - share(a)));
      update();
    });
    return button;
  });

  for (const row of rows) {
    const button = row.querySelector(".inside").appendChild(element("button", "", "Find in the flame graph"));
    button.addEventListener("click", () => flame.showFunction(Number(row.dataset.function), textOf(row, ".name")));
  }
  field.addEventListener("input", update);
  more.addEventListener("click", () => {
    isShort = !isShort;
    update();
  });
  sorters[0].click();
}
