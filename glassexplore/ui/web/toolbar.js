// The toolbar of a page: tabs, notice, lesson and "Copy as Python". It also reports to the server
// whether the browser tab is visible.
const HANDSHAKE_INTERVAL_MS = 300

export function render({ model, el }) {
  el.innerHTML = `
    <aside class="lesson" aria-label="Lesson">
      <div><b></b> <span></span></div>
      <button>End lesson</button>
      <details><summary>Show the answer</summary><p></p></details>
    </aside>
    <div class="views"></div>
    <button class="copy-code">Copy as Python</button>
    <div class="notice" role="alert"><span></span><button>Dismiss</button></div>`
  const find = (selector) => el.querySelector(selector)

  if (model.tabs) find(".views").append(model.get_child("tabs"))

  function updateView() {
    find(".notice").hidden = !model.notice
    find(".notice span").textContent = model.notice
    find(".lesson").hidden = !model.lesson.length
    model.lesson.forEach((text, index) =>
      typeset(find(`.lesson ${["b", "span", "p"][index]}`), text),
    )
    find(".copy-code").hidden = !model.has_code
  }
  model.on(["notice", "lesson"], updateView)
  updateView()

  find(".notice button").onclick = () => (model.notice = "")
  find(".lesson button").onclick = () => (model.lesson = [])
  find(".copy-code").onclick = () => model.send_msg("code")
  model.on("msg:custom", (code) => showCode(el, code))

  const handshakeTimer = setInterval(
    () => model.connected || model.send_msg("handshake"),
    HANDSHAKE_INTERVAL_MS,
  )
  model.on("remove", () => clearInterval(handshakeTimer))

  const reportVisibility = () => (model.tab_visible = !document.hidden)
  document.addEventListener("visibilitychange", reportVisibility)
  model.on("remove", () => document.removeEventListener("visibilitychange", reportVisibility))
  reportVisibility()
}
