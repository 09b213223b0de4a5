const LABEL_WIDTH = 270, LANE_GAP = 5, AXIS_HEIGHT = 34, OPEN_HOSTS = 4;
const INK = "#1c2430", MUTED = "#5b6675", FONT = "11.5px system-ui, sans-serif";

// Clears the canvas, and returns its pen and the width of the plot beside the labels.
function prepare(canvas, height) {
    const width = Math.max(LABEL_WIDTH + 100, canvas.clientWidth);
    canvas.style.height = `${height}px`;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = FONT;
    pen.textBaseline = "middle";
    return [pen, width - LABEL_WIDTH];
}

function write(pen, text, x, y, colour, align = "left", maxWidth = undefined) {
    pen.fillStyle = colour;
    pen.textAlign = align;
    pen.fillText(text, x, y, maxWidth);
}

// Round times in view, as [x, label].
function gridLines(width) {
    const from = model.toSeconds(model.from), to = model.toSeconds(model.to), wanted = (to - from) * 110 / width;
    const power = Math.floor(Math.log10(wanted)), step = [1, 2, 5, 10].map(n => n * 10 ** power).find(size => size >= wanted);
    const lines = [];
    for (let i = Math.ceil(from / step); i * step <= to; i++)
        lines.push([(i * step - from) / (to - from) * width, `${(i * step).toFixed(Math.max(0, -Math.floor(Math.log10(step) + 1e-9)))} s`]);
    return lines;
}

function drawIterations(pen, width) {
    write(pen, "Iteration", 0, 26, INK);
    pen.beginPath();
    pen.rect(LABEL_WIDTH, 0, width, AXIS_HEIGHT);
    pen.clip();
    for (let i = 1, drawnTo = -1; i < model.marks.length; i++) {
        const left = toX(model.marks[i - 1], width), right = toX(model.marks[i], width);
        if (right < drawnTo + 1 || left > width)
            continue;
        pen.fillStyle = i % 2 || right - left < 2 ? "#c9d3df" : "#e6ebf1";
        pen.fillRect(LABEL_WIDTH + Math.max(0, Math.min(left, right - 1)), 19, Math.min(width, Math.max(1, right - Math.max(0, left))), 13);
        if (right - left > 10 + 7 * String(i).length)
            write(pen, i, LABEL_WIDTH + (Math.max(0, left) + Math.min(width, right)) / 2, 26, INK, "center");
        drawnTo = right;
    }
}

function drawAxis(canvas) {
    const [pen, width] = prepare(canvas, model.marks.length ? AXIS_HEIGHT : 18);
    for (const [x, label] of gridLines(width)) {
        pen.fillStyle = "#9aa3af";
        pen.fillRect(LABEL_WIDTH + x, 2, 1, 15);
        if (x < width - 40)
            write(pen, label, LABEL_WIDTH + x + 4, 9, MUTED);
    }
    if (model.marks.length)
        drawIterations(pen, width);
}

const ticksAt = (canvas, x) => model.from + (x - LABEL_WIDTH) / (canvas.clientWidth - LABEL_WIDTH) * (model.to - model.from);

// One host's lanes.
class Panel {
    constructor(name, lanes, isOpen) {
        const rank = lane => GROUPS.indexOf(lane.group);
        this.lanes = lanes.sort((a, b) => rank(a) - rank(b) ||
            (a.group === "CPU" ? 0 : (b.kind === "spans") - (a.kind === "spans") || byName(a.name, b.name)));
        this.height = 0;
        lanes.forEach((lane, i) => {
            lane.startsGroup = lane.group !== lanes[i - 1]?.group;
            lane.top = this.height + (lane.startsGroup && i ? 2 : 1) * LANE_GAP;
            lane.height = painters[lane.kind].height(lane);
            this.height = lane.top + lane.height;
        });
        this.canvas = html("canvas", {role: "img", "aria-label": `${name}: ${lanes.map(lane => `${lane.group} ${lane.name}`).join("; ")}`});
        this.element = html("details", isOpen ? {open: ""} : {}, html("summary", {}, name), this.canvas);
        showTipOver(this.canvas, (x, y) => this.describe(x, y));
    }

    describe(x, y) {
        const lane = this.lanes.find(({top, height}) => y >= top && y < top + height);
        if (!lane || x < LABEL_WIDTH)
            return null;
        const ticks = ticksAt(this.canvas, x), perPixel = ticksAt(this.canvas, x + 1) - ticks;
        const digits = Math.max(0, -Math.floor(Math.log10(model.toSeconds(perPixel))));
        return [html("b", {}, `${lane.name} at ${model.toSeconds(ticks).toFixed(digits)} s`),
            ...painters[lane.kind].describe(lane, ticks, (y - lane.top) / lane.height, perPixel)];
    }

    draw(shares) {
        if (!this.element.open)
            return;
        const [pen, width] = prepare(this.canvas, this.height + LANE_GAP), lines = gridLines(width);
        for (const lane of this.lanes) {
            pen.save();
            pen.translate(LABEL_WIDTH, lane.top);
            pen.beginPath();
            pen.rect(0, 0, width, lane.height);
            pen.clip();
            pen.fillStyle = "#f5f6f8";
            pen.fill();
            pen.fillStyle = "#e2e6eb";
            lines.forEach(([x]) => pen.fillRect(x, 0, 1, lane.height));
            pen.textAlign = "left";
            const scale = painters[lane.kind].draw(pen, lane, width, lane.height, shares);
            pen.restore();
            this.label(pen, lane, scale);
        }
    }

    label(pen, lane, scale) {
        if (lane.startsGroup) {
            pen.font = `600 ${FONT}`;
            write(pen, lane.group, 0, lane.top + 8, INK);
            pen.font = FONT;
        }
        write(pen, lane.name, 78, lane.top + 8, INK, "left", LABEL_WIDTH - 86);
        if (scale)
            write(pen, scale, LABEL_WIDTH - 6, lane.top + (!lane.curves?.[1] && pen.measureText(lane.name + scale).width > LABEL_WIDTH - 92 ? 22 : 8), MUTED, "right");
        if (lane.kind === "rows" || !(lane.curves?.length > 1))
            return;
        lane.curves.reduce((x, {label}, i) => {
            pen.fillStyle = CURVE_COLOURS[i];
            pen.fillRect(x, lane.top + 20, 7, 7);
            write(pen, label, x + 10, lane.top + 24, MUTED);
            return x + 17 + pen.measureText(label).width;
        }, 78);
    }
}

// Dragging selects a stretch, or moves the view with Shift; the wheel zooms.
function listenToPointer(canvas, selection) {
    const xOf = event => Math.max(LABEL_WIDTH, Math.min(canvas.clientWidth, event.clientX - canvas.getBoundingClientRect().left));
    const plotWidth = () => canvas.clientWidth - LABEL_WIDTH;
    let anchor = null;
    canvas.addEventListener("wheel", event => {
        const isWhole = model.to - model.from >= TICKS;
        if (xOf(event) === LABEL_WIDTH || (isWhole && event.deltaY >= 0))
            return;
        event.preventDefault();
        if (Math.abs(event.deltaX) > Math.abs(event.deltaY))
            model.panBy(event.deltaX / plotWidth());
        else
            model.zoomBy(2 ** (Math.max(-1, Math.min(1, event.deltaY / (event.deltaMode ? 6 : 200)))), ticksAt(canvas, xOf(event)));
    }, {passive: false});
    canvas.addEventListener("pointerdown", event => anchor = event.button === 0 ? xOf(event) : null);
    addEventListener("pointermove", event => {
        if (anchor === null)
            return;
        const x = xOf(event);
        selection.hidden = event.shiftKey;
        Object.assign(selection.style, {left: `${Math.min(x, anchor)}px`, width: `${Math.abs(x - anchor)}px`});
        if (event.shiftKey) {
            model.panBy((anchor - x) / plotWidth());
            anchor = x;
        }
    });
    addEventListener("pointerup", event => {
        if (anchor !== null && Math.abs(xOf(event) - anchor) > 4)
            model.zoomTo(ticksAt(canvas, Math.min(anchor, xOf(event))), ticksAt(canvas, Math.max(anchor, xOf(event))));
        anchor = null;
        selection.hidden = true;
    });
    canvas.addEventListener("dblclick", () => model.zoomTo(0, TICKS));
}

function zoomButtons() {
    return [
        ["+", "Zoom in", () => model.zoomBy(0.5)],
        ["\u2212", "Zoom out", () => model.zoomBy(2)],
        ["\u2190", "Earlier", () => model.panBy(-0.5)],
        ["\u2192", "Later", () => model.panBy(0.5)],
        ["All", "Show all", () => model.zoomTo(0, TICKS)],
    ].map(([text, title, onclick]) => Object.assign(html("button", {title, "aria-label": title}, text), {onclick}));
}

function legendEntries(shares) {
    return model.colours.flatMap(([name, colour], i) => i < ACTIVITIES.length && !shares[i] ? [] : [
        html("span", {}, html("i", {class: "chip", style: `background: ${colour}`}), name,
            ...i < ACTIVITIES.length ? [] : [html("small", {}, shares[i] ? formats.s(shares[i]) : "none in view")])]);
}

commsperf.widgets.timeline = (element, data) => {
    const own = model = new Model(data), hosts = new Map();
    for (const lane of model.lanes)
        hosts.set(lane.host, [...hosts.get(lane.host) ?? [], lane]);
    const panels = [...hosts].map(([name, lanes], i) => new Panel(name, lanes, i < OPEN_HOSTS));
    const range = html("output"), legend = html("div", {class: "keys"}), axis = html("canvas");
    const selection = html("div", {class: "selection", hidden: ""});
    element.classList.add("timeline");
    element.append(
        html("p", {class: "aside"}, "Drag across a stretch or turn the wheel to zoom, drag with Shift to move, and double-click to see all."),
        html("div", {class: "ruler"}, html("div", {class: "tools"}, ...zoomButtons(), range, legend), axis),
        html("div", {class: "panels"}, ...panels.slice(0, OPEN_HOSTS).map(panel => panel.element), selection));
    if (panels.length > OPEN_HOSTS)
        selection.before(fold(`${panels.length - OPEN_HOSTS} more hosts`, () => panels.slice(OPEN_HOSTS).map(panel => panel.element)));

    const draw = () => {
        model = own;
        const shares = new Float64Array(model.colours.length);
        drawAxis(axis);
        panels.forEach(panel => panel.draw(shares));
        legend.replaceChildren(...legendEntries(shares));
        range.value = `${formats.s(model.toSeconds(model.to - model.from))} of ${formats.s(model.seconds)}`;
    };
    for (const canvas of [axis, ...panels.map(panel => panel.canvas)])
        listenToPointer(canvas, selection);
    for (const {element: details} of panels)
        details.firstChild.addEventListener("click", () => setTimeout(draw));
    useModelWithin(element, own);
    addEventListener("resize", draw);
    model.listeners.push(draw);
    draw();
};
