// Appended to a report: uses the page as a reader would, and leaves what it saw in #probe as JSON.
const seen = {};
try {
    const shown = () => [...document.querySelectorAll("figure:not([hidden])")];
    const figure = shown()[0], curves = () => figure.querySelectorAll(".curve").length;
    const box = element => element.getBoundingClientRect();
    const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    const texts = [...figure.querySelectorAll("svg text, .legend > *")].map(box);
    seen.overlaps = texts.filter((a, i) => texts.slice(0, i).some(b => meet(a, b))).length;
    seen.curves = curves();

    const plot = figure.querySelector("svg");
    plot.dispatchEvent(new PointerEvent("pointermove", {clientX: box(plot).right - 25, clientY: box(plot).top}));
    seen.tip = document.querySelector(".tip b").textContent;
    seen.nearest = document.querySelector(".tip .nearest").textContent;

    figure.querySelector(".legend button").click();
    seen.afterClick = curves();
    figure.querySelector(".legend button").click();
    seen.afterSecondClick = curves();

    const table = document.querySelector("table");
    const peaks = () => [...table.tBodies[0].rows].map(row => row.cells[3].textContent);
    table.tHead.rows[0].cells[3].click();
    seen.rising = peaks();
    table.tHead.rows[0].cells[3].click();
    seen.falling = peaks();

    const details = figure.querySelector("details");
    details.dispatchEvent(new Event("toggle"));
    seen.lastDataRow = [...details.querySelector("tbody tr:last-child").cells].slice(0, 2).map(cell => cell.textContent);

    const choose = (element, value) => {
        element.value = value;
        element.dispatchEvent(new Event("input", {bubbles: true}));
    };
    choose(document.querySelector("select[name=NCCL_ALGO]"), "variant7");
    seen.filtered = [shown().length, curves()];
    choose(document.querySelector("select[name=NCCL_ALGO]"), "all");
    choose(document.querySelector("input[type=search]"), "img");
    seen.searched = shown().map(element => element.querySelector("h3").textContent);
    seen.legend = shown()[0].querySelector(".legend span").textContent;
    seen.injected = Boolean(window.injected || document.querySelector("img"));
    seen.requests = performance.getEntriesByType("resource").length;
} catch (error) {
    seen.error = error.stack;
}
document.body.replaceChildren(Object.assign(document.createElement("pre"),
    {id: "probe", textContent: encodeURIComponent(JSON.stringify(seen))}));
