// Uploads files in chunks that the server requests: one large message would close the socket. The
// selected files are stored globally, because switching pages destroys this view.
const batches = (globalThis.glassexploreUploads ??= new Map())
const RESUME_INTERVAL_MS = 300

export function render({ model, el }) {
  el.innerHTML = `
    <label class="drop">
      <b></b>
      <span></span>
      <div role="status"></div>
      <input type="file" multiple aria-label="Trajectory files">
    </label>`
  const find = (selector) => el.querySelector(selector)
  let lastRequest = ""

  find("input").onchange = ({ target }) => {
    const files = [...target.files],
      batch = `${performance.now()}`
    target.value = ""
    if (!files.length) return
    batches.set(batch, files)
    model.send_msg({ batch, files: files.map((file) => [file.name, file.size]) })
  }
  model.on("msg:custom", (request) => {
    const { batch, chunk } = request
    if (!batches.has(batch) || lastRequest === JSON.stringify(request)) return
    lastRequest = JSON.stringify(request)
    const reader = new FileReader()
    reader.onload = () => model.send_msg({ ...request, data: reader.result.split(",").pop() })
    reader.onerror = () => model.send_msg({ ...request, data: "" })
    reader.readAsDataURL(batches.get(batch)[chunk.file].slice(chunk.start, chunk.stop))
  })
  const resumeTimer = setInterval(() => {
    if (model.batch && !lastRequest) model.send_msg({ batch: model.batch })
  }, RESUME_INTERVAL_MS)
  model.on("remove", () => clearInterval(resumeTimer))

  function updateView() {
    find("b").textContent = model.current || "Drop files here, or choose them"
    find(".drop").classList.toggle("empty", !model.current)
    find("span").textContent = model.current ? "Drop or choose another" : model.hint
    find("[role=status]").textContent = model.status
  }
  model.on(["current", "status"], updateView)
  updateView()
}
