// Appended to a report by page.bats: uses the page as a reader would, and writes down what it saw.
(async () => {
    const seen = {errors: window.errors}, pause = () => new Promise(resolve => setTimeout(resolve, 300));
    const canvas = document.querySelector(".timeline details canvas");
    const range = () => document.querySelector(".timeline output").value;
    const frames = () => Object.fromEntries([...document.querySelectorAll(".frames div")].reverse()
        .map(frame => [frame.firstChild?.data, parseFloat(frame.style.width)]));
    const point = (type, across, down, Kind = PointerEvent, more = {}) => {
        const box = canvas.getBoundingClientRect();
        canvas.dispatchEvent(new Kind(type, {bubbles: true, cancelable: true,
            clientX: box.left + 270 + across * (box.width - 270), clientY: box.top + down, ...more}));
    };
    const pixels = new Uint32Array(canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer);
    seen.red = pixels.filter(pixel => pixel === 0xff0000ff).length;
    seen.lime = pixels.filter(pixel => pixel === 0xff00ff00).length;
    seen.lanes = canvas.getAttribute("aria-label");
    seen.legend = document.querySelector(".keys").textContent;
    seen.sections = [...document.querySelectorAll("h2")].map(heading => heading.textContent);
    seen.whole = {range: range(), frames: frames()};
    seen.tips = "";
    for (let down = 0; down < canvas.clientHeight; down += 10) {
        for (const across of [0.3, 0.8, 0.805, 0.81]) {
            point("pointermove", across, down);
            seen.tips += document.querySelector(".tip").textContent;
        }
    }

    point("pointerdown", 0.9, 10);
    point("pointermove", 0.95, 10);
    point("pointerup", 0.95, 10);
    await pause();
    seen.dragged = {range: range(), frames: frames()};
    point("wheel", 0.5, 10, WheelEvent, {deltaY: -200});
    seen.wheeled = range();
    point("dblclick", 0.5, 10, MouseEvent);
    await pause();
    seen.reset = range();
    [...document.querySelectorAll(".frames div")].find(frame => frame.firstChild?.data === "light").click();
    seen.focused = frames();
    document.body.replaceChildren(Object.assign(document.createElement("pre"), {textContent: encodeURIComponent(JSON.stringify(seen))}));
})();
