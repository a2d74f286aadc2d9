"use strict";
for (const series of document.querySelectorAll(".timelines")) {
  const commits = [...series.querySelectorAll("li")];
  for (const figure of series.querySelectorAll("figure")) {
    const svg = figure.querySelector("svg");
    // The reading stays when the pointer leaves, so that its link can be followed.
    const show = ({ clientX, clientY }) => {
      const { x } = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
      const readings = figure.dataset.readings.split("|");
      const distances = commits.map((c, i) => (readings[i] ? Math.abs(c.dataset.x - x) : Infinity));
      const nearest = distances.indexOf(Math.min(...distances));
      svg.querySelector(".cursor").setAttribute("d", `M${commits[nearest].dataset.x} 8V148`);
      figure.querySelector("output").replaceChildren(
        `${readings[nearest]} at `, ...commits[nearest].cloneNode(true).childNodes);
    };
    svg.addEventListener("pointermove", show);
    svg.addEventListener("pointerdown", show);
  }
}

const find = document.querySelector("#find");
const narrow = (text) => {
  const words = text.toLowerCase().split(/\s+/);
  for (const caption of document.querySelectorAll(".timelines figcaption")) {
    const own = caption.textContent.toLowerCase();
    caption.parentNode.hidden = !words.every((word) => own.includes(word));
  }
};
find.hidden = false;
find.addEventListener("input", ({ target }) => narrow(target.value));
for (const link of document.querySelectorAll(".findings a[href^='#']")) {
  link.addEventListener("click", () => narrow(find.firstChild.value = ""));
}
