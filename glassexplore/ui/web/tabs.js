// A row of native buttons, so that each is reachable with the Tab key.
export function render({ model, el }) {
  el.setAttribute("role", "navigation")
  el.setAttribute("aria-label", model.label)
  for (const [value, label] of model.choices) {
    const button = document.createElement("button")
    button.textContent = label
    button.onclick = () => (model.value = value)
    const updateCurrent = () => button.setAttribute("aria-current", model.value === value)
    model.on("value", updateCurrent)
    updateCurrent()
    el.append(button)
  }
}
