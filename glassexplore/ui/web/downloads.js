// Download buttons for files that the server generates on request.
export function render({ model, el }) {
  const status = document.createElement("div")
  status.setAttribute("role", "status")
  for (const label of model.labels) {
    const button = document.createElement("button")
    button.textContent = label
    button.onclick = () => model.send_msg(label)
    el.append(button)
  }
  el.append(status)
  model.on("status", () => (status.textContent = model.status))
  model.on("msg:custom", saveFile)
}
