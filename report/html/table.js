const collator = new Intl.Collator("en", {numeric: true});

function sortKey(cell) {
    return cell.dataset.v === undefined ? cell.textContent : Number(cell.dataset.v);
}

// In either direction numbers come first, then words, then empty cells.
function compareKeys(a, b, direction) {
    const rank = key => typeof key === "number" ? 0 : key ? 1 : 2;
    return rank(a) - rank(b) || direction * (typeof a === "number" ? a - b : collator.compare(a, b));
}

function makeSortable(table) {
    const [shown, more] = table.tBodies;
    const headings = [...table.tHead.rows[0].cells];
    const rows = [...table.querySelectorAll("tbody tr")];
    const moreButton = html("button");
    let limit = shown.rows.length;

    function arrange() {
        shown.replaceChildren();
        for (const row of rows.slice(0, limit))
            shown.append(row);
        moreButton.textContent = `Show more (${rows.length - limit} rows left)`;
        moreButton.hidden = limit >= rows.length;
    }

    function sortBy(heading, column) {
        const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
        const keys = new Map(rows.map(row => [row, sortKey(row.cells[column])]));
        rows.sort((a, b) => compareKeys(keys.get(a), keys.get(b), direction));
        headings.forEach(other => other.removeAttribute("aria-sort"));
        heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
        arrange();
    }

    headings.forEach((heading, column) => {
        heading.classList.toggle("number", rows.some(row => row.cells[column].dataset.v));
        heading.tabIndex = 0;
        heading.onclick = () => sortBy(heading, column);
        heading.onkeydown = event => event.key === "Enter" && sortBy(heading, column);
    });
    if (more) {
        more.remove();
        moreButton.onclick = () => {
            limit += 1000;
            arrange();
        };
        table.parentNode.after(moreButton);
        arrange();
    }
}

// A row for each x and a column for each curve.
function chartTable(chart) {
    const values = chart.curves.map(curve => new Map(curve.points.map(([x, y]) => [x, y])));
    const xs = [...new Set(values.flatMap(map => [...map.keys()]))].sort((a, b) => a - b);
    const cell = (axis, value) => value === undefined
        ? html("td") : html("td", {"data-v": value}, formatValue(axis.scale, value));
    const table = html("table", {},
        html("thead", {}, html("tr", {}, html("th", {}, chart.x.title),
            ...chart.curves.map(curve => html("th", {}, curve.label)))),
        html("tbody", {}, ...xs.map(x => html("tr", {}, cell(chart.x, x),
            ...values.map(map => cell(chart.y, map.get(x)))))));
    makeSortable(table);
    return html("div", {class: "table"}, table);
}
