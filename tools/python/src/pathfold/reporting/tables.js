// Pages, filters and sorts the long tables. Cells are only ever set as text.
"use strict";

for (const box of document.querySelectorAll(".long")) {
  const columns = JSON.parse(box.querySelector("script").textContent);
  const heads = [...box.querySelectorAll("th")];
  const body = box.querySelector("tbody");
  const filter = box.querySelector("input");
  const [previous, next] = box.querySelectorAll("button");
  const pageRows = body.rows.length;
  const isNumber = heads.map((head) => head.classList.contains("number"));
  const textColumns = columns.filter((_, column) => !isNumber[column]);
  const order = [...columns[0].keys()];
  let rows = order;
  let start = 0;

  const draw = () => {
    body.replaceChildren();
    for (const row of rows.slice(start, start + pageRows)) {
      const line = body.insertRow();
      columns.forEach((cells, column) => {
        const cell = line.insertCell();
        cell.textContent = cells[row];
        cell.classList.toggle("number", isNumber[column]);
      });
    }
    const end = Math.min(start + pageRows, rows.length);
    const [first, last, count] = [start + 1, end, rows.length].map((n) => n.toLocaleString("en"));
    box.querySelector("output").textContent = rows.length ? `${first}–${last} of ${count}` : "No rows match";
    previous.disabled = start === 0;
    next.disabled = end === rows.length;
  };

  const select = () => {
    const wanted = filter.value.trim().toLowerCase();
    const matches = (row) => textColumns.some((cells) => cells[row].toLowerCase().includes(wanted));
    rows = wanted ? order.filter(matches) : order;
    start = 0;
    draw();
  };

  const sortBy = (column) => {
    const sign = heads[column].ariaSort === "descending" ? 1 : -1;
    heads.forEach((head) => head.removeAttribute("aria-sort"));
    heads[column].ariaSort = sign > 0 ? "ascending" : "descending";
    if (isNumber[column]) {
      const keys = columns[column].map((cell) => parseFloat(cell.replaceAll(",", "")));
      // Cells without a number go last in either direction.
      order.sort((a, b) => isNaN(keys[a]) - isNaN(keys[b]) || sign * (keys[a] - keys[b]) || a - b);
    } else {
      const compare = new Intl.Collator("en", { numeric: true }).compare;
      order.sort((a, b) => sign * compare(columns[column][a], columns[column][b]) || a - b);
    }
    select();
  };

  heads.forEach((head, column) => {
    head.tabIndex = 0;
    head.addEventListener("click", () => sortBy(column));
    head.addEventListener("keydown", (event) => event.key === "Enter" && sortBy(column));
  });
  for (const button of [previous, next]) {
    button.addEventListener("click", () => {
      start += pageRows * Number(button.dataset.step);
      draw();
    });
  }
  filter.addEventListener("input", select);
  box.querySelector(".controls").hidden = false;
  draw();
}
