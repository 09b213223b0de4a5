// An image with one pixel for each [column, row, colour], stretched over `box`.
function pixelImage(columns, rows, pixels, box) {
    const canvas = html("canvas", {width: columns, height: rows});
    const pen = canvas.getContext("2d");
    for (const [column, row, colour] of pixels) {
        pen.fillStyle = colour;
        pen.fillRect(column, row, 1, 1);
    }
    const area = {x: box.left, y: box.top, width: box.right - box.left, height: box.bottom - box.top};
    return [svg("image", {...area, href: canvas.toDataURL(), preserveAspectRatio: "none"}),
            svg("rect", {...area, class: "edge", fill: "none"})];
}

function drawHeatKey(chart, left, top) {
    const box = {left, right: left + 12, top, bottom: top + 200};
    const shades = chart.heat.shades, y = placeOn(chart.y, box.bottom, box.top);
    return [
        ...pixelImage(1, shades.length, shades.map((colour, i) => [0, shades.length - 1 - i, colour]), box),
        ...legibleTicks(chart.y.ticks, y, () => 12).map(([value, , text]) => label(box.right + 5, y(value), "start", text)),
        uprightLabel(box.right + 18 + widest(chart.y.ticks.map(tick => tick[2])), top + 100, "middle", chart.y.title, {class: "title"}),
    ];
}

function drawHeat(chart, _, width) {
    const {step, columns, shades, rowTitle} = chart.heat;
    const cells = numberRows(chart.heat.cells);
    const square = index => Math.floor(index / step);
    const across = Math.max(1, square(columns.length - 1) + 1), down = Math.max(1, square(chart.rows.length - 1) + 1);
    const left = Math.min(widest(chart.rows), 150) + 28, below = Math.min(widest(columns), 150) + 8;
    const wide = Math.min(56, (width - left - 100) / across), high = Math.min(48, 520 / down, Math.max(wide, 14));
    const box = {left, right: left + wide * across, top: 10, bottom: 10 + high * down};
    const picture = svg("svg", {width, height: Math.max(box.bottom + below + 24, 230)},
        ...pixelImage(across, down, cells.map(([row, column, , shade]) => [square(column), square(row), shades[shade]]), box),
        ...drawHeatKey(chart, box.right + 18, box.top),
        uprightLabel(8, (box.top + box.bottom) / 2, "middle", rowTitle, {class: "title"}),
        label((box.left + box.right) / 2, box.bottom + below + 12, "middle", chart.x.title, {class: "title"}));

    for (let row = 0; row < down; row += Math.ceil(13 / high))
        picture.append(label(box.left - 5, box.top + (row + 0.5) * high, "end", shorten(chart.rows[row * step] ?? "", 150)));
    for (let column = 0; column < across; column += Math.ceil(13 / wide))
        picture.append(uprightLabel(box.left + (column + 0.5) * wide, box.bottom + 5, "end", shorten(columns[column * step] ?? "", 150)));
    if (wide >= 48 && high >= 14)
        for (const [row, column, value, shade] of cells)
            picture.append(label(box.left + (column + 0.5) * wide, box.top + (row + 0.5) * high, "middle",
                formatValue(chart.y.scale, value), {style: `fill: ${shades[shade].slice(3, 5) < "80" ? "#fff" : "#000"}`}));

    const bySquare = new Map(cells.map(cell => [`${square(cell[0])} ${square(cell[1])}`, cell]));
    showTipOver(picture, (pointerX, pointerY) => {
        const cell = bySquare.get(`${Math.floor((pointerY - box.top) / high)} ${Math.floor((pointerX - box.left) / wide)}`);
        return cell && [html("div", {}, html("span", {}, `${chart.rows[cell[0]]} → ${columns[cell[1]]}`),
                             html("b", {}, formatWithUnit(chart.y, cell[2])))];
    });
    return picture;
}
