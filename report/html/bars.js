const BAR_PITCH = 22;

function drawBars(chart, layers, width) {
    const names = chart.rows.slice(0, chart.maxBars);
    const left = Math.min(widest(names), width * 0.55) + 12;
    const box = {left, right: width - 56, top: 10, bottom: 10 + BAR_PITCH * names.length};
    const x = placeOn(chart.y, box.left, box.right);
    const middle = row => box.top + (row + 0.5) * BAR_PITCH;
    const totals = names.map(() => 0);
    const picture = svg("svg", {width, height: box.bottom + 42}, bottomAxis(chart.y, x, box));

    for (const layer of layers) {
        picture.append(layer.element = svg("g", {class: "curve", fill: layer.colour}));
        for (const [row, value] of layer.points.filter(([row]) => row in totals)) {
            const ends = [x(totals[row]), x(totals[row] += value)];
            layer.element.append(svg("rect", {x: Math.min(...ends), width: Math.abs(ends[1] - ends[0]),
                                              y: middle(row) - 8, height: 16}));
        }
    }
    names.forEach((name, row) => picture.append(
        label(box.left - 6, middle(row), "end", shorten(name, left - 10)),
        label(x(Math.max(totals[row], 0)) + 5, middle(row), "start", formatValue(chart.y.scale, totals[row]))));
    picture.append(...chart.references.map(([, value]) => rule(x(value), box.top, x(value), box.bottom, "reference")));

    showTipOver(picture, (_, pointerY) => {
        const row = Math.floor((pointerY - box.top) / BAR_PITCH);
        return row in names && [html("b", {}, names[row]), ...layers.flatMap(layer =>
            layer.points.filter(point => point[0] === row).map(([, value]) => html("div", {},
                swatch(chart, layer), html("span", {}, layer.label), html("span", {}, formatWithUnit(chart.y, value)))))];
    });
    return picture;
}
