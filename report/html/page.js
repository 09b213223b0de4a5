const widgets = {};
const painters = {lines: drawLines, bars: drawBars, heat: drawHeat};
const DRAWN_AT_ONCE = 8, MAX_FILTERS = 12;

// A chart on the page. It is drawn only when it comes near the window, so thousands cost little.
class Figure {
    constructor(element) {
        this.element = element;
        this.chart = embeddedData(element);
        this.title = element.querySelector("h3").textContent;
        this.selected = this.chart.curves; // by the filters
        this.switchedOff = new Set();      // in the legend
    }

    build() {
        const chart = this.chart;
        for (const curve of chart.curves)
            curve.points = numberRows(curve.points);
        this.plot = html("div");
        this.legend = html("div", {class: "legend"});
        this.element.append(this.plot, this.legend);
        if (chart.tabulate)
            this.element.append(fold(chart.y.unit ? `Data (${chart.y.unit})` : "Data", () => [chartTable(chart)]));
        if (chart.curves.some(curve => curve.commands.length))
            this.element.append(fold("Commands", () => chart.curves.flatMap(curve => curve.commands.length
                ? [html("p", {class: "aside"}, curve.label), html("pre", {}, curve.commands.join("\n"))] : [])));
        this.element.classList.add("drawn");
    }

    legendEntry(curve) {
        const entry = html("button", {"aria-pressed": true, title: "Click to hide or show; double-click to show alone"},
            swatch(this.chart, curve), html("span", {}, curve.label));
        if (this.chart.peaks && curve.points.length)
            entry.append(html("small", {}, `peak ${formatValue(this.chart.y.scale, Math.max(...curve.points.map(point => point[1])))}`));
        const dimOthers = dim => this.selected.forEach(other => other.element?.classList.toggle("dim", dim && other !== curve));
        entry.onpointerenter = () => dimOthers(!this.switchedOff.has(curve));
        entry.onpointerleave = () => dimOthers(false);
        entry.onclick = () => {
            if (!this.switchedOff.delete(curve))
                this.switchedOff.add(curve);
            this.drawPlot();
        };
        entry.ondblclick = () => {
            const others = this.selected.filter(other => other !== curve);
            this.switchedOff = new Set(others.every(other => this.switchedOff.has(other)) ? [] : others);
            this.drawPlot();
        };
        return curve.entry = entry;
    }

    drawPlot() {
        const shown = this.selected.filter(curve => !this.switchedOff.has(curve));
        for (const curve of this.selected)
            curve.entry?.setAttribute("aria-pressed", !this.switchedOff.has(curve));
        this.width = this.element.clientWidth;
        this.plot.replaceChildren(painters[this.chart.kind](this.chart, shown, Math.max(320, this.width)));
    }

    draw() {
        if (this.element.hidden || this.width === this.element.clientWidth)
            return;
        if (!this.plot)
            this.build();
        const isPlain = this.chart.kind === "bars" && this.chart.curves.length === 1;
        this.legend.replaceChildren(
            ...isPlain ? [] : this.selected.map(curve => this.legendEntry(curve)),
            ...this.chart.references.map(([name, value]) => html("span", {},
                svg("svg", {width: 26, height: 12}, rule(0, 6, 26, 6, "reference")),
                `${name}: ${formatWithUnit(this.chart.y, value)}`)));
        this.drawPlot();
    }

    // `wanted` lists [name, value] tags; `words` must each be in the title or the curve's label.
    filter(wanted, words) {
        const passes = ({tags, label}) =>
            wanted.every(([name, value]) => [...tags, ...this.chart.tags].some(tag => tag[0] === name && tag[1] === value)) &&
            words.every(word => `${this.title} ${label}`.toLowerCase().includes(word));
        this.selected = this.chart.curves.filter(passes);
        this.element.hidden = !this.selected.length && !passes({tags: [], label: ""});
        this.width = undefined;
    }
}

// The tags that have several values, as [name, values].
function filterChoices(figures) {
    const choices = new Map();
    for (const {chart} of figures)
        for (const [name, value] of [chart, ...chart.curves].flatMap(owner => owner.tags))
            choices.set(name, (choices.get(name) ?? new Set()).add(value));
    return [...choices].filter(([, values]) => values.size > 1).slice(0, MAX_FILTERS)
        .map(([name, values]) => [name, [...values].sort(collator.compare)]);
}

function filterBar(figures, redraw) {
    const search = html("input", {type: "search", placeholder: "Filter by text", "aria-label": "Filter by text"});
    const count = html("output", {}, `${figures.length} charts`);
    const menus = filterChoices(figures).map(([name, values]) => ({name, values,
        select: html("select", {name}, html("option", {}, "all"), ...values.slice(0, 2000).map(value => html("option", {}, value)))}));
    const bar = html("div", {class: "filters"}, search,
        ...menus.map(({name, select}) => html("label", {}, name, select)), count);
    bar.oninput = () => {
        const wanted = menus.filter(({select}) => select.selectedIndex > 0)
            .map(({name, values, select}) => [name, values[select.selectedIndex - 1]]);
        const words = search.value.toLowerCase().split(" ").filter(Boolean);
        figures.forEach(figure => figure.filter(wanted, words));
        for (const section of document.querySelectorAll("section"))
            section.hidden = section.querySelector("figure") && !section.querySelector("figure:not([hidden]), :scope > :not(h2, .charts)");
        count.value = `${figures.filter(figure => !figure.element.hidden).length} of ${figures.length} charts`;
        redraw();
    };
    return bar;
}

// Charts that follow each other share a grid.
function arrangeFigures() {
    return [...document.querySelectorAll("figure")].map(element => {
        if (element.previousElementSibling.className !== "charts")
            element.before(html("div", {class: "charts"}));
        element.previousElementSibling.append(element);
        return new Figure(element);
    });
}

function showFigures() {
    const figures = arrangeFigures();
    const byElement = new Map(figures.map(figure => [figure.element, figure]));
    const near = new Set();
    const redraw = () => [...figures.filter(figure => !figure.element.hidden).slice(0, DRAWN_AT_ONCE), ...near]
        .forEach(figure => figure.draw());
    const observer = new IntersectionObserver(entries => {
        for (const {target, isIntersecting} of entries)
            near[isIntersecting ? "add" : "delete"](byElement.get(target));
        redraw();
    }, {rootMargin: "800px"});
    figures.forEach(figure => observer.observe(figure.element));
    if (figures.length > 1)
        figures[0].element.closest("section").before(filterBar(figures, redraw));
    addEventListener("resize", redraw);
    addEventListener("beforeprint", () => figures.forEach(figure => figure.draw()));
    redraw();
}

function start() {
    document.body.append(tip);
    const links = [...document.querySelectorAll("section")].map(section =>
        html("a", {href: `#${section.id}`}, section.querySelector("h2").textContent));
    if (links.length > 2)
        document.querySelector("header").append(html("nav", {}, ...links));
    document.querySelectorAll("table").forEach(makeSortable);
    showFigures();
    for (const element of document.querySelectorAll(".widget"))
        widgets[element.dataset.widget](element, embeddedData(element));
}
