// In the order of CpLine and CpMarker. A marker is a path that starts from its centre.
const dashes = ["none", "6 3", "1.5 3"];
const markers = [
    "m-2.8 0a2.8 2.8 0 1 0 5.6 0a2.8 2.8 0 1 0 -5.6 0",
    "m0 -3.8l3.6 6.2h-7.2z",
    "m0 -1.2l2.4 -2.4l1.2 1.2l-2.4 2.4l2.4 2.4l-1.2 1.2l-2.4 -2.4l-2.4 2.4l-1.2 -1.2l2.4 -2.4l-2.4 -2.4l1.2 -1.2z",
    "m-2.6 -2.6h5.2v5.2h-5.2z",
    "m0 -3.7l3.7 3.7l-3.7 3.7l-3.7 -3.7z",
];
const MAX_MARKED_POINTS = 70, MAX_TIP_CURVES = 12;

function curveShapes(curve, corners, marked) {
    const shapes = [svg("path", {d: marked.map(at => `M${at}${markers[curve.marker]}`).join(""), fill: curve.colour})];
    if (dashes[curve.line] && corners.length)
        shapes.unshift(svg("path", {d: `M${corners.join("L")}`, fill: "none", stroke: curve.colour,
            "stroke-width": 1.6, "stroke-linejoin": "round", "stroke-dasharray": dashes[curve.line]}));
    return shapes;
}

function swatch(chart, curve) {
    const shapes = chart.kind === "bars" ? [svg("rect", {x: 14, width: 12, height: 12, fill: curve.colour})]
        : curveShapes(curve, ["0 6", "26 6"], ["13 6"]);
    return svg("svg", {width: 26, height: 12}, ...shapes);
}

function drawCurve(curve, x, y) {
    const at = (point, column) => `${x(point[0]).toFixed(1)} ${y(point[column] ?? point[1]).toFixed(1)}`;
    const corners = curve.points.map(point => at(point, 1));
    const joined = dashes[curve.line] && corners.length > 1;
    const group = svg("g", {class: "curve"});
    if (curve.points.some(point => point.length > 2)) {
        const d = joined
            ? `M${curve.points.map(point => at(point, 2)).join("L")}L${curve.points.map(point => at(point, 3)).reverse().join("L")}z`
            : curve.points.map(point => `M${at(point, 2)}L${at(point, 3)}`).join("");
        group.append(svg("path", {class: "band", d, fill: curve.colour, opacity: joined ? 0.16 : 0.5,
                                  stroke: joined ? "none" : curve.colour}));
    }
    group.append(...curveShapes(curve, corners, joined && corners.length > MAX_MARKED_POINTS ? [] : corners));
    return group;
}

function nearestBy(items, distance) {
    return items.reduce((best, item) => distance(item) < distance(best) ? item : best);
}

// The values at the x of the point nearest to the pointer, that point first among them.
function describeNearest(chart, curves, x, y, pointerX, pointerY) {
    const distance = point => Math.hypot(3 * (x(point[0]) - pointerX), y(point[1]) - pointerY);
    const candidates = curves.filter(curve => curve.points.length)
        .map(curve => ({curve, point: nearestBy(curve.points, distance)}));
    if (!candidates.length)
        return null;
    const nearest = nearestBy(candidates, ({point}) => distance(point));
    const rows = curves.map(curve => ({curve, point: curve === nearest.curve ? nearest.point
            : curve.points.find(point => point[0] === nearest.point[0])}))
        .filter(({point}) => point)
        .sort((a, b) => distance(a.point) - distance(b.point)).slice(0, MAX_TIP_CURVES)
        .sort((a, b) => b.point[1] - a.point[1]);
    const range = ([, , low, high]) => low === undefined ? ""
        : ` (${formatValue(chart.y.scale, low)} to ${formatValue(chart.y.scale, high)})`;
    return {point: nearest.point, content: [
        html("b", {}, formatWithUnit(chart.x, nearest.point[0])),
        ...rows.map(({curve, point}) => html("div", {class: curve === nearest.curve ? "nearest" : ""},
            swatch(chart, curve), html("span", {}, curve.label),
            html("span", {}, formatWithUnit(chart.y, point[1]) + range(point)))),
    ]};
}

function highestOf(curves, references) {
    return curves.reduce((highest, curve) => curve.points.reduce(
        (high, point) => Math.max(high, point[1]), highest),
        Math.max(0, ...references.map(([, value]) => value)));
}

// Each is named above its line, or else below it, if there is room; the legend names them all.
function drawReferences(references, y, box) {
    const taken = references.map(([, value]) => [y(value), 7]);
    return references.flatMap(([name, value]) => {
        const at = [y(value) - 8, y(value) + 8].find(place => taken.every(([other, gap]) => Math.abs(place - other) > gap));
        const line = rule(box.left, y(value), box.right, y(value), "reference");
        if (at === undefined)
            return [line];
        taken.push([at, 12]);
        return [line, label(box.left + 4, at, "start", name)];
    });
}

function drawLines(chart, curves, width) {
    const yAxis = curves.length < chart.curves.length
        ? shrinkAxis(chart.y, highestOf(curves, chart.references)) : chart.y;
    const box = {left: Math.max(56, 28 + widest(yAxis.ticks.map(tick => tick[2]))), top: 12, bottom: 320,
                 right: width - 4 - widest(chart.x.ticks.map(tick => tick[2])) / 2};
    const x = placeOn(chart.x, box.left, box.right), y = placeOn(yAxis, box.bottom, box.top);
    const ring = svg("circle", {r: 6, fill: "none", stroke: "#000", visibility: "hidden"});
    const picture = svg("svg", {width, height: box.bottom + slantHeight(chart.x, x) + 42}, leftAxis(yAxis, y, box), bottomAxis(chart.x, x, box),
        ...drawReferences(chart.references, y, box),
        ...curves.map(curve => curve.element = drawCurve(curve, x, y)), ring);
    showTipOver(picture, (pointerX, pointerY) => {
        const found = describeNearest(chart, curves, x, y, pointerX, pointerY);
        if (found)
            fill(ring, {cx: x(found.point[0]), cy: y(found.point[1]), visibility: "visible"}, []);
        return found?.content;
    });
    picture.addEventListener("pointerleave", () => ring.setAttribute("visibility", "hidden"));
    return picture;
}
