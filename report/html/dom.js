// Text from the inputs reaches the page only through these, as text nodes and attribute values.

function fill(element, attributes, children) {
    for (const [name, value] of Object.entries(attributes))
        element.setAttribute(name, value);
    element.append(...children);
    return element;
}

function html(tag, attributes = {}, ...children) {
    return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
    return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function embeddedData(element) {
    return JSON.parse(element.querySelector("script").textContent);
}

// "1 2,3 4" gives [[1, 2], [3, 4]].
function numberRows(text) {
    return text ? text.split(",").map(row => row.split(" ").map(Number)) : [];
}

// A fold whose content is made when it is first opened.
function fold(title, makeContent) {
    const details = html("details", {}, html("summary", {}, title));
    details.addEventListener("toggle", () => details.append(...makeContent()), {once: true});
    return details;
}

const tip = html("div", {class: "tip", hidden: ""});

// `describe` takes the pointer's place within `element`, and gives the tip's content or null.
function showTipOver(element, describe) {
    element.addEventListener("pointermove", event => {
        const box = element.getBoundingClientRect();
        const content = describe(event.clientX - box.left, event.clientY - box.top);
        tip.hidden = !content;
        if (!content)
            return;
        tip.replaceChildren(...content);
        tip.style.left = "0";
        const fitsRight = event.clientX + tip.offsetWidth + 32 < innerWidth;
        const left = fitsRight ? event.clientX + 16 : event.clientX - tip.offsetWidth - 16;
        tip.style.left = `${Math.max(0, left)}px`;
        tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 4)}px`;
    });
    element.addEventListener("pointerleave", () => tip.hidden = true);
}
