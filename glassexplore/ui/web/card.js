// A card around one result. All text is inserted as text, never as HTML.
const BUTTON_TITLES = { csv: "Download the numbers", code: "Copy the Python that makes this" }

export function render({ model, el }) {
  el.innerHTML = `
    <header><h2></h2><div class="downloads" role="group" aria-label="Download"></div></header>
    <p class="hint"></p>
    <div class="controls"></div>
    <div class="viewport">
      <div class="note"></div>
      <div class="body"></div>
      <div class="status" role="status"><span></span><progress max="1"></progress></div>
    </div>`
  el.setAttribute("role", "region")
  const find = (selector) => el.querySelector(selector)
  find(".body").append(model.get_child("body"))
  if (model.controls) find(".controls").append(model.get_child("controls"))

  function updateState() {
    typeset(find("h2"), model.title)
    typeset(find(".hint"), model.hint)
    typeset(find(".note"), model.note)
    el.dataset.state = model.state
    el.setAttribute("aria-label", model.title)
    typeset(find(".status span"), model.status)
    if (model.fraction > 0) find("progress").value = model.fraction
    else find("progress").removeAttribute("value")
  }

  function updateDownloads() {
    const buttons = (model.formats.length ? [...model.formats, "code"] : []).map((format) => {
      const button = document.createElement("button")
      button.textContent = format.toUpperCase()
      button.title = BUTTON_TITLES[format] ?? "Download the figure"
      button.onclick = () => {
        find(".downloads").classList.add("busy")
        model.send_msg(format)
      }
      return button
    })
    find(".downloads").replaceChildren(...buttons)
  }

  model.on("msg:custom", (response) => {
    find(".downloads").classList.remove("busy")
    if (response.error) typeset(find(".hint"), `The download failed. ${response.error}`)
    else if (response.code) showCode(el, response.code)
    else saveFile(response)
  })
  model.on(["title", "hint", "note", "state", "status", "fraction"], updateState)
  model.on("formats", updateDownloads)
  updateState()
  updateDownloads()
}
