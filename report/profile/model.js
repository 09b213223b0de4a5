// The recording, as report/profile/lanes.h packs it, and the stretch of it that is in view.

const {fold, html, showTipOver} = commsperf;
const TICKS = 2 ** 32 - 1, SHORTEST_VIEW = 2000, SPAN_FIELDS = 6;
const ACTIVITIES = [["computing", "#0072b2"], ["system", "#e69f00"], ["copying", "#009e73"], ["communication", "#cc79a7"]];
const GROUPS = ["CPU", "GPU", "Collectives", "Network", "Disk", "Memory"];
const byName = new Intl.Collator("en", {numeric: true}).compare;

function unpack(text, Type) {
    const letters = atob(text), bytes = new Uint8Array(letters.length);
    for (let i = 0; i < bytes.length; i++)
        bytes[i] = letters.charCodeAt(i);
    return new Type(bytes.buffer);
}

function scaled(value, base, units) {
    const power = Math.max(0, Math.min(units.length - 1, Math.floor(Math.log(value * 1.0005) / Math.log(base))));
    return `${Number((value / base ** power).toPrecision(3))} ${units[power]}`;
}

const formats = {
    "s": seconds => scaled(seconds * 1e9, 1000, ["ns", "\u00b5s", "ms", "s"]),
    "B": bytes => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]),
    "B/s": rate => scaled(rate, 1000, ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"]),
    "%": percent => `${percent.toFixed(percent < 10 ? 1 : 0)}%`,
    "cores": cores => `${Number(cores.toFixed(2))} ${cores === 1 ? "core" : "cores"}`,
};

class Model {
    constructor(data) {
        Object.assign(this, data);
        this.values = unpack(data.values, Float32Array);
        this.marks = unpack(data.marks, Uint32Array);
        this.tree = unpack(data.tree, Int32Array);
        this.stackCount = this.tree.length / 2;
        this.sampleTicks = this.sampleSeconds / this.seconds * TICKS;
        this.colours = [...ACTIVITIES, ...this.cpuFilters, ...this.gpuFilters];
        this.colourStacks();
        const findGpuFilter = this.matcher(this.gpuFilters, ACTIVITIES.length + this.cpuFilters.length);
        this.operationColours = this.operations.map(([name, activity, onGpu]) => onGpu && findGpuFilter(name) || activity);
        for (const lane of this.lanes) {
            if (lane.curves)
                lane.curves = lane.curves.map(([label, index]) =>
                    ({label, values: this.values.subarray(index * this.steps, (index + 1) * this.steps)}));
            else
                lane.data = unpack(lane.data, Uint32Array);
        }
        this.from = 0;
        this.to = TICKS;
        this.listeners = [];
    }

    // Gives the colour of the first filter whose keyword is in a name, or 0.
    matcher(filters, firstColour) {
        const keywords = filters.map(([keyword]) => keyword.toLowerCase());
        return name => {
            const index = keywords.findIndex(keyword => name.toLowerCase().includes(keyword));
            return index < 0 ? 0 : firstColour + index;
        };
    }

    // A filter colours all that its function calls, unless an inner one matches too.
    colourStacks() {
        const findFilter = this.matcher(this.cpuFilters, ACTIVITIES.length);
        const matches = this.functions.map(([name, library]) => findFilter(name) || findFilter(library));
        this.stackColours = new Uint8Array(this.stackCount);
        for (let stack = 0; stack < this.stackCount; stack++) {
            const inherited = this.stackColours[this.parentOf(stack)];
            this.stackColours[stack] = matches[this.functionOf(stack)] ||
                (inherited >= ACTIVITIES.length ? inherited : this.tree[2 * stack + 1] % ACTIVITIES.length);
        }
    }

    parentOf(stack) {
        return this.tree[2 * stack];
    }

    functionOf(stack) {
        return Math.floor(this.tree[2 * stack + 1] / ACTIVITIES.length);
    }

    toSeconds(ticks) {
        return ticks / TICKS * this.seconds;
    }

    // The samples of each stack in that time.
    countSamples(lanes, from, to) {
        const counts = new Float64Array(this.stackCount);
        for (const {kind, data} of lanes)
            for (let i = 0; kind === "samples" && i < data.length; i += 2)
                if (data[i] >= from && data[i] <= to)
                    counts[data[i + 1]]++;
        return counts;
    }

    zoomTo(from, to) {
        const length = Math.min(TICKS, Math.max(SHORTEST_VIEW, to - from));
        this.from = Math.max(0, Math.min(TICKS - length, (from + to - length) / 2));
        this.to = this.from + length;
        this.listeners.forEach(listener => listener());
    }

    zoomBy(factor, around = (this.from + this.to) / 2) {
        this.zoomTo(around - (around - this.from) * factor, around + (this.to - around) * factor);
    }

    panBy(fraction) {
        const shift = fraction * (this.to - this.from);
        this.zoomTo(this.from + shift, this.to + shift);
    }
}

let model;

function tipRow(colour, label, value = "") {
    return html("div", {}, html("i", {class: "chip", style: `background: ${colour}`}),
        html("span", {class: "name"}, label), html("span", {}, value));
}

// A page can hold several recordings; `model` is the one that the reader is working with.
function useModelWithin(element, own) {
    for (const type of ["pointerover", "focusin"])
        element.addEventListener(type, () => model = own, true);
}
