"use strict";
for (const series of document.querySelectorAll(".timelines")) {
  const commits = [...series.querySelectorAll("li")];
  for (const figure of series.querySelectorAll("figure")) {
    const svg = figure.querySelector("svg");
    // The value stays visible after the pointer leaves, so that the reader can click its link.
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

const timelineFilter = document.querySelector("#timeline-filter");
const showMatching = (text) => {
  const words = text.toLowerCase().split(/\s+/);
  for (const caption of document.querySelectorAll(".timelines figcaption")) {
    const own = caption.textContent.toLowerCase();
    caption.parentNode.hidden = !words.every((word) => own.includes(word));
  }
};
timelineFilter.hidden = false;
timelineFilter.addEventListener("input", ({ target }) => showMatching(target.value));
// A link to a timeline clears the filter, which could hide that timeline.
for (const link of document.querySelectorAll("a[href^='#case-']")) {
  link.addEventListener("click", () => showMatching(timelineFilter.firstChild.value = ""));
}
