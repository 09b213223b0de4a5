// Axes arrive fitted, with their ticks as [value, number, label]; see report/ruler.h.

function formatValue(scale, value) {
    const size = Math.abs(value);
    if (scale === "bytes") {
        const unit = Math.min(5, Math.floor(Math.log2(Math.max(value, 1)) / 10));
        return Number((value / 1024 ** unit).toPrecision(5)) + ["B", "KB", "MB", "GB", "TB", "PB"][unit];
    }
    if (scale === "date")
        return new Date(value * 1000).toISOString().slice(0, 16).replace("T", " ");
    if (size < 1)
        return String(Number(value.toPrecision(3)));
    const whole = scale === "count" || scale === "integer" || size >= 1e4;
    return value.toFixed(whole ? 0 : 2);
}

function formatWithUnit(axis, value) {
    return `${formatValue(axis.scale, value)} ${axis.unit}`.trim();
}

// A function from values to pixels.
function placeOn(axis, start, end) {
    const warp = ["log", "bytes", "count"].includes(axis.scale) ? Math.log : Number;
    const low = warp(axis.min), span = warp(axis.max) - low;
    return value => start + (end - start) * (warp(Math.min(Math.max(value, axis.min), axis.max)) - low) / span;
}

// A linear axis shrunk by powers of ten and at its ticks, to fit the curves that are left on.
function shrinkAxis(axis, highest) {
    if (axis.scale !== "linear" || axis.min !== 0 || !(highest > 0))
        return axis;
    let ticks = axis.ticks;
    while (highest * 1.05 < ticks.at(-1)[0] / 10)
        ticks = ticks.map(([value, number]) => [value / 10, number, String(Number((value / 10).toPrecision(6)))]);
    ticks = ticks.filter((_, i) => i < 2 || ticks[i - 1][0] < highest * 1.05);
    return {...axis, ticks, max: ticks.at(-1)[0]};
}

const textRuler = document.createElement("canvas").getContext("2d");

function textWidth(text) {
    textRuler.font = "11px system-ui, sans-serif";
    return textRuler.measureText(text).width;
}

function widest(texts) {
    return texts.reduce((width, text) => Math.max(width, textWidth(text)), 0);
}

function shorten(text, width) {
    let kept = text.slice(0, 200);
    while (kept && textWidth(kept) > width)
        kept = kept.slice(0, -1);
    return kept === text ? text : `${kept.slice(0, -1)}…`;
}

function legibleTicks(ticks, place, sizeOf) {
    const fits = kept => kept.every((tick, i) => i === 0 ||
        Math.abs(place(tick[0]) - place(kept[i - 1][0])) >= (sizeOf(tick[2]) + sizeOf(kept[i - 1][2])) / 2 + 5);
    return [1, 2, 5, 10, 20, 100].map(stride => ticks.filter(tick => tick[1] % stride === 0)).find(fits);
}

function label(x, y, anchor, text, attributes = {}) {
    return svg("text", {x, y, "text-anchor": anchor, "dominant-baseline": "central", ...attributes}, text);
}

function uprightLabel(x, y, anchor, text, attributes = {}) {
    return label(x, y, anchor, text, {transform: `rotate(-90 ${x} ${y})`, ...attributes});
}

function rule(x1, y1, x2, y2, kind) {
    return svg("line", {x1, y1, x2, y2, class: kind});
}

// What slanted labels add to the height of a bottom axis; 0 if they lie flat.
function slantHeight(axis, place) {
    const isSlanted = axis.labelsAll && legibleTicks(axis.ticks, place, textWidth).length < axis.ticks.length;
    return isSlanted ? Math.max(1, widest(axis.ticks.map(tick => tick[2])) * 0.87 - 6) : 0;
}

function bottomAxis(axis, place, box) {
    const group = svg("g", {class: "x"}), slant = slantHeight(axis, place);
    for (const [value, , text] of legibleTicks(axis.ticks, place, slant ? () => 8 : textWidth)) {
        const x = place(value), y = box.bottom + (slant ? 7 : 13);
        group.append(rule(x, box.top, x, box.bottom + 4, "grid"),
                     slant ? label(x, y, "end", text, {transform: `rotate(-60 ${x} ${y})`}) : label(x, y, "middle", text));
    }
    group.append(rule(box.left, box.bottom, box.right, box.bottom, "edge"),
                 label((box.left + box.right) / 2, box.bottom + slant + 32, "middle", axis.title, {class: "title"}));
    return group;
}

function leftAxis(axis, place, box) {
    const group = svg("g", {class: "y"});
    for (const [value, , text] of legibleTicks(axis.ticks, place, () => 12))
        group.append(rule(box.left, place(value), box.right, place(value), "grid"),
                     label(box.left - 6, place(value), "end", text));
    group.append(uprightLabel(8, (box.top + box.bottom) / 2, "middle", axis.title, {class: "title"}));
    return group;
}
