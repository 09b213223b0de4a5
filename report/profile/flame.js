const FRAME_HEIGHT = 18, NARROWEST_FRAME = 0.002, MAX_FRAMES = 4000, FLAME_DELAY_MS = 80;
const ALL = -1;

// The samples in view under each stack, and each stack's callees.
function sumStacks() {
    const self = model.countSamples(model.lanes, model.from, model.to), totals = self.slice();
    let all = 0;
    for (let stack = model.stackCount; stack--;) {
        if (model.parentOf(stack) === ALL)
            all += totals[stack];
        else
            totals[model.parentOf(stack)] += totals[stack];
    }
    return {self, all, totalOf: stack => stack === ALL ? all : totals[stack]};
}

function findCallees(sums, fewest) {
    const callees = new Map();
    for (let stack = 0; stack < model.stackCount; stack++) {
        const parent = model.parentOf(stack);
        if (sums.totalOf(stack) > fewest)
            callees.set(parent, [...callees.get(parent) ?? [], stack]);
    }
    return callees;
}

const nameOf = stack => stack === ALL ? "all" : model.functions[model.functionOf(stack)][0];

// The frames to show, as {stack, depth, left, width}: the callers of `focus`, then all below it.
function layOutFrames(sums, focus) {
    const frames = [], whole = sums.totalOf(focus), callees = findCallees(sums, whole * NARROWEST_FRAME);
    for (let stack = focus; frames.unshift({stack, left: 0, width: 1}) && stack !== ALL;)
        stack = model.parentOf(stack);
    frames.forEach((frame, depth) => frame.depth = depth);
    for (let i = frames.length - 1; i < frames.length && frames.length < MAX_FRAMES; i++) {
        let left = frames[i].left;
        for (const stack of callees.get(frames[i].stack)?.sort((a, b) => byName(nameOf(a), nameOf(b))) ?? []) {
            frames.push({stack, depth: frames[i].depth + 1, left, width: sums.totalOf(stack) / whole});
            left += frames.at(-1).width;
        }
    }
    return frames;
}

// The share of the samples that have a matching function anywhere in their stack.
function matchedShare(sums, matches) {
    const inside = new Uint8Array(model.stackCount);
    let count = 0;
    for (let stack = 0; stack < model.stackCount; stack++) {
        inside[stack] = inside[model.parentOf(stack)] || matches[model.functionOf(stack)];
        count += inside[stack] * sums.self[stack];
    }
    return count / sums.all;
}

function frameElement({stack, depth, left, width}, sums, isFaded) {
    const isFunction = stack !== ALL && model.parentOf(stack) !== ALL, total = sums.totalOf(stack);
    const colour = isFunction || model.stackColours[stack] >= ACTIVITIES.length ? model.colours[model.stackColours[stack]][1] : "#9aa3af";
    const share = `${(100 * total / sums.all).toFixed(1)}%`;
    const title = `${nameOf(stack)}${isFunction ? ` (${model.functions[model.functionOf(stack)][1]})` : ""}\n` +
        `${share}, ${formats.s(total * model.sampleSeconds)} of CPU time` +
        (isFunction ? `, ${formats.s(sums.self[stack] * model.sampleSeconds)} of it here` : "");
    return html("div", {"data-stack": stack, title, class: isFaded ? "faded" : "",
        style: `top: ${depth * FRAME_HEIGHT}px; left: ${100 * left}%; width: ${100 * width}%; --colour: ${colour}`},
        ...width > 0.015 ? [nameOf(stack).slice(0, 300), " ", html("small", {}, share)] : []);
}

commsperf.widgets.flame = element => {
    const own = model, frames = html("div", {class: "frames"}), found = html("output");
    const search = html("input", {type: "search", placeholder: "Find a function", "aria-label": "Find a function"});
    let focus = ALL, sums, timer;
    const draw = () => {
        const word = search.value.toLowerCase();
        const matches = model.functions.map(([name]) => name.toLowerCase().includes(word));
        const shown = sums.all ? layOutFrames(sums, sums.totalOf(focus) ? focus : ALL) : [];
        frames.replaceChildren(...shown.map(frame => frameElement(frame, sums, word && !matches[model.functionOf(frame.stack)])));
        frames.style.height = `${((shown.at(-1)?.depth ?? 0) + 1) * FRAME_HEIGHT}px`;
        found.value = (word && sums.all ? `${(100 * matchedShare(sums, matches)).toFixed(1)}% of ` : "") + `${sums.all} samples`;
    };
    const recount = () => {
        model = own;
        sums = sumStacks();
        draw();
    };
    element.classList.add("flame");
    element.append(
        html("p", {class: "aside"}, "The stretch that the timeline shows; callers stand above their callees. Click a frame to widen it."),
        html("div", {class: "tools"}, search, found), frames);
    frames.onclick = event => {
        focus = Number(event.target.closest("[data-stack]")?.dataset.stack ?? focus);
        draw();
    };
    search.oninput = draw;
    useModelWithin(element, own);
    model.listeners.push(() => {
        clearTimeout(timer);
        timer = setTimeout(recount, FLAME_DELAY_MS);
    });
    recount();
};
