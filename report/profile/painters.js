// A painter draws one kind of lane into a box whose origin is the lane's top left corner, and says
// what lies under the pointer. `draw` may return a label for the top of the lane's scale.

const CURVE_COLOURS = ["#0072b2", "#e69f00", "#9aa3af"];
const LEAST_PEAK = 1e6; // bytes, or bytes a second: a trickle must not look like a flood

const toX = (ticks, width) => (ticks - model.from) / (model.to - model.from) * width;
const stepAt = ticks => Math.min(model.steps - 1, Math.floor(ticks / TICKS * model.steps));

// A curve's value in each pixel: the greatest of its steps, so that no spike is lost.
function columnsOf(values, width, combine = "max") {
    const columns = new Float32Array(width), ticksPerPixel = (model.to - model.from) / width;
    for (let x = 0; x < width; x++) {
        const first = stepAt(model.from + x * ticksPerPixel);
        const end = Math.max(first + 1, stepAt(model.from + (x + 1) * ticksPerPixel));
        for (let step = first; step < end; step++)
            columns[x] = combine === "max" ? Math.max(columns[x], values[step]) : columns[x] + values[step] / (end - first);
    }
    return columns;
}

// Stacks `layers`, each an array of heights for equally wide columns, or null.
function drawStack(pen, width, height, layers, colours, top) {
    const tops = [];
    for (const layer of layers)
        tops.push(layer && layer.map((value, i) => value + (tops.findLast(Boolean)?.[i] ?? 0)));
    for (let index = tops.length; index--;) {
        if (!tops[index])
            continue;
        pen.fillStyle = colours[index];
        traceOutline(pen, width, height, tops[index], top);
        pen.fill();
    }
}

function traceOutline(pen, width, height, columns, top) {
    pen.beginPath();
    pen.moveTo(-1, height + 1);
    columns.forEach((value, i) => {
        const y = value > 0 ? height * (1 - Math.min(1, value / top)) : height + 1;
        pen.lineTo(i ? i * width / columns.length : -1, y);
        pen.lineTo(i + 1 < columns.length ? (i + 1) * width / columns.length : width + 1, y);
    });
    pen.lineTo(width + 1, height + 1);
}

function describeCurves(lane, ticks) {
    return lane.curves.map(({label, values}, i) => tipRow(CURVE_COLOURS[i], label, formats[lane.unit](values[stepAt(ticks)])));
}

const paletteOf = () => model.colours.map(([, colour]) => colour);

function eachSpan({data}, from, to, visit) {
    const reals = new Float32Array(data.buffer);
    for (let i = 0; i < data.length; i += SPAN_FIELDS)
        if (data[i] <= to && data[i + 1] >= from)
            visit(data[i], data[i + 1], data[i + 2], data[i + 3], reals[i + 4], reals[i + 5]);
}

function labelSpan(pen, left, right, height, text) {
    pen.save();
    pen.beginPath();
    pen.rect(left, 0, right - left - 3, height);
    pen.clip();
    pen.fillStyle = "#fff";
    pen.fillText(text.slice(0, 200), left + 4, height / 2 + 0.5);
    pen.restore();
}

const painters = {
    stack: {
        height: () => 48,
        draw(pen, lane, width, height) {
            const layers = lane.curves.map(({values}) => columnsOf(values, width, "mean"));
            const busiest = layers[0].reduce((most, _, x) => Math.max(most, layers.reduce((sum, layer) => sum + layer[x], 0)), 1);
            const top = Math.min(lane.cores || Infinity, Math.ceil(busiest));
            drawStack(pen, width, height, layers, CURVE_COLOURS, top);
            return formats.cores(top);
        },
        describe: describeCurves,
    },

    lines: {
        height: () => 34,
        draw(pen, lane, width, height) {
            const curves = lane.curves.map(({values}) => columnsOf(values, width));
            const peak = lane.unit === "%" ? 100 : Math.max(LEAST_PEAK, ...curves.map(columns => Math.max(...columns)));
            curves.forEach((columns, i) => {
                traceOutline(pen, width, height, columns, peak * 1.04);
                pen.fillStyle = `${CURVE_COLOURS[i]}30`;
                pen.fill();
                pen.strokeStyle = CURVE_COLOURS[i];
                pen.stroke();
            });
            return formats[lane.unit](peak);
        },
        describe: describeCurves,
    },

    rows: {
        height: lane => Math.max(18, Math.min(128, 7 * lane.curves.length)),
        draw(pen, lane, width, height) {
            lane.curves.sort((a, b) => byName(a.label, b.label));
            const pitch = height / lane.curves.length;
            pen.fillStyle = CURVE_COLOURS[0];
            lane.curves.forEach(({values}, row) => {
                const shades = columnsOf(values, width, "mean").map(busy => Math.round(16 * Math.min(1, busy)) / 16);
                for (let x = 0, end = 0; x < width; x = end) {
                    while (shades[++end] === shades[x]);
                    pen.globalAlpha = shades[x];
                    pen.fillRect(x, row * pitch, end - x, pitch - (pitch > 4));
                }
            });
        },
        describe(lane, ticks, down) {
            const {label, values} = lane.curves[Math.floor(down * lane.curves.length)];
            return [tipRow(CURVE_COLOURS[0], `core ${label}`, formats["%"](Math.min(100, 100 * values[stepAt(ticks)])))];
        },
    },

    // From afar, cores in use; close up, a bar for each sample.
    samples: {
        height: () => 30,
        draw(pen, {data}, width, height, shares) {
            const {from, to, sampleTicks, stackColours} = model, palette = paletteOf();
            const expected = (to - from) / sampleTicks, isClose = expected < width / 1.5;
            const count = Math.max(1, Math.floor(Math.min(width, expected / 6)));
            const weight = count / expected, perTick = count / (to - from + 1), layers = palette.map(() => null);
            for (let i = 0; i < data.length; i += 2) {
                if (data[i] < from || data[i] > to)
                    continue;
                const colour = stackColours[data[i + 1]];
                shares[colour] += model.sampleSeconds;
                if (isClose) {
                    const barWidth = Math.min(12, width / expected);
                    pen.fillStyle = palette[colour];
                    pen.fillRect(toX(data[i], width) - barWidth / 2, 2, barWidth, height);
                } else {
                    (layers[colour] ??= new Float32Array(count))[Math.floor((data[i] - from) * perTick)] += weight;
                }
            }
            if (isClose)
                return "samples";
            let busiest = 1;
            for (let i = 0; i < count; i++)
                busiest = Math.max(busiest, layers.reduce((sum, layer) => sum + (layer?.[i] ?? 0), 0));
            const top = Math.ceil(busiest / 1.4);
            drawStack(pen, width, height, layers, palette, top);
            return formats.cores(top);
        },
        describe(lane, ticks, _, ticksPerPixel) {
            const reach = Math.max(2 * ticksPerPixel, model.sampleTicks / 2), byFunction = new Map();
            model.countSamples([lane], ticks - reach, ticks + reach).forEach((count, stack) => {
                const index = model.functionOf(stack);
                if (count)
                    byFunction.set(index, {stack, count: count + (byFunction.get(index)?.count ?? 0)});
            });
            return [...byFunction].sort((a, b) => b[1].count - a[1].count).slice(0, 6).map(([index, {stack, count}]) =>
                tipRow(paletteOf()[model.stackColours[stack]], model.functions[index][0], `${count} sampled`));
        },
    },

    // Those too narrow to see add up to the shade of their pixel.
    spans: {
        height: () => 22,
        draw(pen, lane, width, height, shares) {
            const palette = paletteOf(), layers = palette.map(() => null), wide = [];
            eachSpan(lane, model.from, model.to, (start, end, operation, count, seconds) => {
                const colour = model.operationColours[operation];
                const left = Math.max(0, toX(start, width)), right = Math.min(width, toX(end, width));
                const density = count > 1 && end > start ? seconds / model.toSeconds(end - start) : 1;
                shares[colour] += density * model.toSeconds(Math.min(end, model.to) - Math.max(start, model.from));
                const layer = layers[colour] ??= new Float32Array(width);
                for (let x = Math.floor(left); x <= right && x < width; x++)
                    layer[x] += density * (Math.min(right, x + 1) - Math.max(left, x)) + 1e-9;
                if (right - left > 6 && count === 1)
                    wide.push([left, right, model.operations[operation][0]]);
            });
            for (let x = 0; x < width; x++) {
                const covers = layers.map(layer => layer?.[x] ?? 0), most = Math.max(...covers);
                pen.globalAlpha = most && 0.25 + 0.75 * Math.min(1, covers.reduce((sum, cover) => sum + cover));
                pen.fillStyle = palette[covers.indexOf(most)];
                pen.fillRect(x, 1, 1, height - 2);
            }
            pen.globalAlpha = 1;
            pen.fillStyle = "#fff9";
            for (const [left, right, name] of wide) {
                pen.fillRect(right - 0.5, 0, 1, height);
                if (right - left > 36)
                    labelSpan(pen, left, right, height, name);
            }
        },
        describe(lane, ticks, _, ticksPerPixel) {
            const found = [];
            eachSpan(lane, ticks - ticksPerPixel, ticks + ticksPerPixel, (start, end, operation, count, seconds, bytes) =>
                found.push({operation, count, seconds, bytes}));
            return found.sort((a, b) => b.seconds - a.seconds).slice(0, 6).map(({operation, count, seconds, bytes}) =>
                tipRow(paletteOf()[model.operationColours[operation]],
                    model.operations[operation][0] + (count > 1 ? ` and ${count - 1} more` : ""),
                    (bytes ? `${formats.B(bytes)} in ` : "") + formats.s(seconds)));
        },
    },
};
