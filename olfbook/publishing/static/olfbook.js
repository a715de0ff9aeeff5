// Each explorer holds one picture for every combination of its sliders, last slider fastest.
for (const explorer of document.querySelectorAll(".olfbook-explorer")) {
  const frames = JSON.parse(explorer.querySelector("script").textContent);
  const sliders = explorer.querySelectorAll("input");
  const show = () => {
    let frame = 0;
    for (const slider of sliders) {
      const labels = JSON.parse(slider.dataset.labels);
      frame = frame * labels.length + slider.valueAsNumber;
      slider.nextElementSibling.value = labels[slider.valueAsNumber];
      slider.setAttribute("aria-valuetext", labels[slider.valueAsNumber]);
    }
    explorer.querySelector("img").src = frames[frame];
  };
  explorer.addEventListener("input", show);
  show();
}
