// Draws the particles, axes and legend of a clip that ui/playback/screen.py has packed.
const MARGIN = { left: 3.4, right: 6.5, top: 0.5, bottom: 2.8 } // em
const QUANTIZATION_LEVELS = 2 ** 16 // as in ui/playback/segments.py
const MIN_ROTATION_GAIN = 1.2 // the box is rotated only if that enlarges it by this factor
const MAX_PICK_DISTANCE = 1.5 // particle radii

const parseNumbers = (text) => (text ? text.split(" ").map(Number) : [])

function unpackScene(scene) {
  const paths = scene.paths.map((path) => new Path2D(`M${path}`))
  return { ...scene, paths, radii: new Float32Array(scene.radii) }
}

function unpackClip(clip, scene, frameCount) {
  const size = 2 * scene.radii.length * frameCount
  return {
    ...clip,
    positions: new Uint16Array(clip.data, 0, size),
    colorIndices: new Uint8Array(clip.data, 2 * size),
    palette: clip.palette.split(" "),
    marked: clip.marked.split(";").map(parseNumbers), // a list per frame, or one for all
    limits: parseNumbers(clip.limits),
  }
}

// Returns the largest placement of the box on the canvas. On a phone, a long channel is rotated by
// 90 degrees.
function computeLayout(canvas, [lx, ly]) {
  const style = getComputedStyle(canvas),
    em = parseFloat(style.fontSize)
  const maxHeight = parseFloat(style.getPropertyValue("--canvas-height")) || 0.4 * innerHeight
  const availableWidth = canvas.clientWidth - em * (MARGIN.left + MARGIN.right)
  const availableHeight = maxHeight - em * (MARGIN.top + MARGIN.bottom)
  // Height that a channel's flat maps do not use.
  const extraHeight = lx > 2 * ly ? 0.2 * maxHeight : 0
  const unrotatedScale = Math.min(availableWidth / lx, (availableHeight + extraHeight) / ly),
    rotatedScale = Math.min(availableWidth / ly, availableHeight / lx)
  const rotated = rotatedScale > MIN_ROTATION_GAIN * unrotatedScale,
    scale = rotated ? rotatedScale : unrotatedScale
  const [width, height] = rotated ? [ly * scale, lx * scale] : [lx * scale, ly * scale]
  const left = em * MARGIN.left + (availableWidth - width) / 2,
    top = em * MARGIN.top
  const toCanvas = new DOMMatrix(
    rotated ? [0, scale, scale, 0, left, top] : [scale, 0, 0, -scale, left, top + height],
  )
  const font = `${em}px ${style.fontFamily}`
  return { toCanvas, scale, rotated, left, top, width, height, em, font, textColor: style.color }
}

// Draws a frame, and returns a function from a pointer event to a particle index, or -1.
function drawFrame(canvas, scene, clip, frameIndex, emphasis) {
  const layout = computeLayout(canvas, scene.box)
  if (!(layout.scale > 0)) return () => -1
  const context = resetCanvas(
    canvas,
    Math.round(layout.top + layout.height + layout.em * MARGIN.bottom),
  )
  const getPosition = (particle) =>
    scene.box.map(
      (length, axis) =>
        (clip.positions[2 * (frameIndex * scene.radii.length + particle) + axis] /
          QUANTIZATION_LEVELS) *
        length,
    )
  const marked = clip.marked[frameIndex] ?? clip.marked[0]
  drawParticles(context, layout, scene, { ...clip, marked }, getPosition, emphasis)
  drawAxes(context, layout, scene)
  drawLegend(context, layout, scene, clip)

  return ({ offsetX, offsetY }) => {
    const pointer = layout.toCanvas.inverse().transformPoint({ x: offsetX, y: offsetY })
    const distances = Array.from(scene.radii, (radius, particle) => {
      const [x, y] = getPosition(particle)
      return Math.hypot(x - pointer.x, y - pointer.y) / radius
    })
    const nearest = Math.min(...distances)
    return nearest < MAX_PICK_DISTANCE ? distances.indexOf(nearest) : -1
  }
}

// Clears the canvas, resizes it to `height` CSS pixels at device resolution, and returns its
// context.
function resetCanvas(canvas, height) {
  const width = canvas.clientWidth,
    ratio = window.devicePixelRatio
  if (canvas.width !== Math.round(width * ratio) || canvas.style.height !== `${height}px`) {
    canvas.width = Math.round(width * ratio)
    canvas.height = Math.round(height * ratio)
    canvas.style.height = `${height}px`
  }
  const context = canvas.getContext("2d")
  context.setTransform(ratio, 0, 0, ratio, 0, 0)
  context.clearRect(0, 0, width, height)
  return context
}

// Draws in box units, in which a particle's diameter is about 1.
function drawParticles(
  context,
  { toCanvas, scale },
  scene,
  clip,
  getPosition,
  { highlighted, selected },
) {
  const [lx, ly] = scene.box,
    pixelSize = 1 / scale
  // A particle that crosses a periodic boundary is also drawn at the opposite one.
  function listImages(center, radius, length, periodic) {
    if (periodic && center < radius) return [center, center + length]
    if (periodic && center + radius > length) return [center, center - length]
    return [center]
  }
  function tracePath(particle, radiusOffset = 0) {
    const [x, y] = getPosition(particle),
      radius = scene.radii[particle] + radiusOffset
    context.beginPath()
    for (const u of listImages(x, radius, lx, scene.periodic[0])) {
      for (const v of listImages(y, radius, ly, scene.periodic[1])) {
        context.moveTo(u + radius, v)
        context.arc(u, v, radius, 0, 2 * Math.PI)
      }
    }
  }
  function fillParticle(particle) {
    tracePath(particle)
    context.fillStyle = clip.palette[clip.colorIndices[particle]]
    context.fill()
    context.stroke()
  }
  function strokeRing(particle, radiusOffset, strokeStyle, lineWidth) {
    tracePath(particle, radiusOffset)
    Object.assign(context, { strokeStyle, lineWidth }).stroke()
  }
  context.save()
  context.setTransform(context.getTransform().multiply(toCanvas))
  const overhang = scene.periodic[1] ? 0 : 4 * pixelSize
  context.beginPath()
  context.rect(0, -overhang, lx, ly + 2 * overhang)
  context.clip()
  Object.assign(context, {
    strokeStyle: "#0006",
    lineWidth: 0.5 * pixelSize,
    globalAlpha: highlighted.length ? 0.2 : 1,
  })
  for (let particle = 0; particle < scene.radii.length; particle++) fillParticle(particle)
  context.globalAlpha = 1
  highlighted.forEach(fillParticle)
  for (const particle of clip.marked)
    strokeRing(particle, -0.07, clip.ring_color, Math.max(0.14, 1.6 * pixelSize))
  if (selected >= 0) {
    strokeRing(selected, 0.15, "#000", 0.4)
    strokeRing(selected, 0.15, "#fff", 0.2)
  }
  Object.assign(context, { strokeStyle: clip.palette.at(-1), lineWidth: 1.2 * pixelSize })
  for (const path of scene.paths) context.stroke(path)
  context.restore()
}

function drawText(context, { font, textColor }, text, x, y, textAlign = "center", angle = 0) {
  context.save()
  context.translate(x, y)
  context.rotate(angle)
  Object.assign(context, { font, textAlign, textBaseline: "middle", fillStyle: textColor })
  context.fillText(text, 0, 0)
  context.restore()
}

function drawAxes(context, layout, { box }) {
  const { toCanvas, scale, rotated, left, top, width, height, em } = layout
  const step = scale > em ? 5 : 10,
    [horizontalAxis, verticalAxis] = rotated ? [1, 0] : [0, 1]
  const tickToCanvas = (tick) => toCanvas.transformPoint({ x: tick, y: tick })
  for (let tick = 0; tick <= box[horizontalAxis]; tick += step) {
    drawText(context, layout, tick, tickToCanvas(tick).x, top + height + 0.85 * em)
  }
  for (let tick = 0; tick <= box[verticalAxis]; tick += step) {
    drawText(context, layout, tick, left - 0.4 * em, tickToCanvas(tick).y, "right")
  }
  drawText(context, layout, `${"xy"[horizontalAxis]} (σ)`, left + width / 2, top + height + 2 * em)
  drawText(
    context,
    layout,
    `${"xy"[verticalAxis]} (σ)`,
    left - 2.6 * em,
    top + height / 2,
    "center",
    -Math.PI / 2,
  )
}

// Draws the colour bar, or the species names if the particles have no values.
function drawLegend(
  context,
  layout,
  { species },
  { has_values, palette, label, limits: [low, high] },
) {
  const { top, height, em } = layout,
    x = layout.left + layout.width + em,
    colors = palette.slice(0, -1)
  if (!has_values) {
    species.forEach((name, index) => {
      context.fillStyle = colors[index]
      context.fillRect(x, top + 1.8 * em * index, em, em)
      drawText(context, layout, name, x + 1.4 * em, top + (1.8 * index + 0.55) * em, "left")
    })
  } else if (label) {
    colors.forEach((color, index) => {
      context.fillStyle = color
      context.fillRect(
        x,
        top + height * (1 - (index + 1) / colors.length),
        0.8 * em,
        height / colors.length + 1,
      )
    })
    for (const fraction of [0, 0.5, 1]) {
      const value = Number((low + fraction * (high - low)).toPrecision(3))
      drawText(
        context,
        layout,
        value,
        x + 1.1 * em,
        top + height - em / 2 - fraction * (height - em),
        "left",
      )
    }
    drawText(context, layout, label, x + 4.8 * em, top + height / 2, "center", -Math.PI / 2)
  }
}
