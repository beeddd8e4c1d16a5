// Plays clips of particles and acknowledges each one. The server keeps two in flight, so a slow or
// hidden browser receives fewer clips instead of falling behind.
const MAX_CATCH_UP_MS = 200
const FRAME_TOLERANCE_MS = 2 // jitter of the animation clock

export function render({ model, el }) {
  el.innerHTML = `
    <div class="transport">
      <button class="play"></button><button class="reset">Reset</button>
      <span class="clock"></span><span class="caption"></span><span class="badge" hidden></span>
    </div>
    <canvas role="img" aria-label="The particles, moving"></canvas>`
  const find = (selector) => el.querySelector(selector)
  const canvas = find("canvas")
  let scene = null,
    queue = [],
    displayed = null,
    frameIndex = -1,
    nextFrameAt = 0,
    animationRequest = 0
  let findParticleAt = () => -1
  const textCache = {}
  const isFinished = () => Boolean(displayed?.clip.is_last)

  function setText(selector, text) {
    if (textCache[selector] !== text) typeset(find(selector), (textCache[selector] = text))
  }

  function redraw() {
    setText(".play", isFinished() ? "Replay" : model.playing ? "Pause" : "Play")
    if (!scene || !displayed) return
    findParticleAt = drawFrame(canvas, scene, displayed.clip, displayed.frameIndex, model)
    const time = displayed.clip.times[displayed.frameIndex]
    const digits = time < 100 ? 1 : 0
    const timeFormat = { minimumFractionDigits: digits, maximumFractionDigits: digits }
    const timeText = time.toLocaleString("en", timeFormat) + model.time_unit
    setText(".clock", `${model.time_symbol} = ${timeText}`)
    setText(".caption", displayed.clip.caption)
    setText(".badge", displayed.clip.badge)
    find(".badge").hidden = !displayed.clip.badge
    find(".badge").dataset.name = displayed.clip.badge
  }

  function advanceFrame() {
    const clip = queue[0]
    displayed = { clip, frameIndex: ++frameIndex }
    nextFrameAt += 1000 / clip.rate
    if (frameIndex + 1 === clip.times.length) {
      queue.shift()
      frameIndex = -1
      model.send_msg({ played: clip.serial })
    }
  }

  function onAnimationFrame(now) {
    animationRequest = requestAnimationFrame(onAnimationFrame)
    if (!model.playing || !queue.length) nextFrameAt = Math.max(nextFrameAt, now)
    if (!model.playing || !queue.length || now < nextFrameAt - FRAME_TOLERANCE_MS) return
    nextFrameAt = Math.max(nextFrameAt, now - MAX_CATCH_UP_MS)
    do advanceFrame()
    while (queue.length && nextFrameAt < now) // a slow browser skips frames
    redraw()
    canvas.dataset.frameCount = Number(canvas.dataset.frameCount ?? 0) + 1
  }

  model.on("msg:custom", (clip) => {
    if (!clip.data) {
      scene = displayed = null
      queue = []
      canvas.getContext("2d").reset()
      return redraw()
    }
    if (clip.scene) {
      scene = unpackScene(clip.scene)
      queue = []
      frameIndex = -1
    }
    if (!scene) return
    const times = parseNumbers(clip.times)
    queue.push({ ...unpackClip(clip, scene, times.length), times })
    if (clip.scene) {
      displayed = { clip: queue[0], frameIndex: 0 }
      redraw()
    }
  })

  canvas.onclick = (event) => displayed && model.send_msg({ clicked: findParticleAt(event) })

  function onPlayingChanged() {
    redraw()
    if (!model.playing && displayed)
      model.send_msg({ paused: [displayed.clip.serial, displayed.frameIndex] })
  }
  find(".play").onclick = () => {
    if (isFinished()) model.send_msg({ reset: true })
    model.playing = isFinished() || !model.playing
  }
  find(".reset").onclick = () => model.send_msg({ reset: true })
  model.on("playing", onPlayingChanged)
  model.on(["selected", "highlighted"], redraw)
  onPlayingChanged()

  const scheduleRedraw = () => requestAnimationFrame(redraw),
    resizeObserver = new ResizeObserver(scheduleRedraw)
  resizeObserver.observe(canvas)
  window.addEventListener("resize", scheduleRedraw)
  canvas.ontransitionend = scheduleRedraw // the theme has changed
  model.on("remove", () => {
    resizeObserver.disconnect()
    window.removeEventListener("resize", scheduleRedraw)
    cancelAnimationFrame(animationRequest)
  })
  animationRequest = requestAnimationFrame(onAnimationFrame)
  model.send_msg({ ready: true })
}
