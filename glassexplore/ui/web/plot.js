// Embeds a Bokeh template from ui/components/plot_template.py, and fills it with each new payload.
// The figure is not part of the session, so zoom and layout cost the server nothing.
const ZOOM_EVENT = "glassexplore-zoom" // a window event that synchronizes a group's zoom
const PHONE_WIDTH = 500 // px
const ARROW_DIRECTIONS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowDown: [0, -1],
  ArrowUp: [0, 1],
}

export function render({ model, el }) {
  let embedded = null,
    zoom = null,
    removed = false,
    updateChain = Promise.resolve()

  async function updatePlot() {
    const { template, payload } = model
    if (removed || !template) return
    if (embedded?.template === template) return setPlotData(embedded.figure, payload)
    const { Document } = Bokeh.require("document/document")
    const doc = Document.from_json(JSON.parse(template)),
      [figure] = doc.roots()
    setPlotData(figure, payload)
    applyTheme(figure, el)
    if (innerWidth < PHONE_WIDTH) compactForPhone(figure)
    if (zoom) setZoom(figure, zoom)
    watchZoom(figure, (ranges) => {
      zoom = ranges
      window.dispatchEvent(new CustomEvent(ZOOM_EVENT, { detail: { source: model, ranges } }))
    })
    if (model.input_label) figure.on_event("tap", ({ x, y }) => model.send_msg({ tap: [x, y] }))
    const views = await Bokeh.embed.add_document_standalone(doc, el)
    if (embedded) destroyPlot(embedded)
    embedded = { template, figure, views }
    if (removed) destroyPlot(embedded)
  }

  function onGroupZoom({ detail: { source, ranges } }) {
    if (source === model || !model.group || source.group !== model.group) return
    zoom = ranges
    if (embedded && zoom) setZoom(embedded.figure, zoom)
    else embedded?.views.get(embedded.figure).reset_range()
  }

  if (model.input_label) enableArrowKeys(model, el)
  const scheduleUpdate = () => (updateChain = updateChain.then(updatePlot).catch(reportError))
  model.on(["template", "payload"], scheduleUpdate)
  window.addEventListener(ZOOM_EVENT, onGroupZoom)
  el.ontransitionend = (event) => event.target === el && embedded && applyTheme(embedded.figure, el)
  model.on("remove", () => {
    removed = true
    window.removeEventListener(ZOOM_EVENT, onGroupZoom)
    if (embedded) destroyPlot(embedded)
    embedded = null
  })
  model.on("after_render", scheduleUpdate)
}

function enableArrowKeys(model, el) {
  Object.assign(el, { tabIndex: 0, role: "application", ariaLabel: model.input_label })
  el.onkeydown = (event) => {
    if (!(event.key in ARROW_DIRECTIONS) || event.altKey) return
    event.preventDefault()
    model.send_msg({ step: ARROW_DIRECTIONS[event.key] })
  }
}

function destroyPlot({ views, figure }) {
  Bokeh.documents.splice(Bokeh.documents.indexOf(figure.document), 1)
  views.clear()
}

function setPlotData({ document }, { layers, data }) {
  let offset = 0
  JSON.parse(layers).forEach(({ sizes, strings, limits }, index) => {
    const columns = { ...strings }
    for (const [name, size] of sizes) {
      const column = new Float32Array(data, 4 * offset, size)
      columns[name] = name === "xs" || name === "ys" ? [column] : column
      offset += size
    }
    if (limits)
      document.get_model_by_name(`colors ${index}`).setv({ low: limits[0], high: limits[1] })
    document.get_model_by_name(`layer ${index}`).data = columns
  })
}

// Calls `onZoom` with both axis ranges after the user zooms, and with null after a reset.
function watchZoom(figure, onZoom) {
  const axes = [figure.x_range, figure.y_range]
  figure.on_event("rangesupdate", () => {
    const moved = axes.some((axis) => axis.have_updated_interactively)
    if (moved) onZoom(axes.map(({ start, end }) => ({ start, end })))
  })
  figure.on_event("reset", () => onZoom(null))
}

function setZoom({ x_range, y_range }, ranges) {
  ;[x_range, y_range].forEach((axis, index) => {
    axis.have_updated_interactively = true // otherwise new data would refit the axis
    axis.setv(ranges[index])
  })
}

// Moves the colour bar below the map: with the axis, it would take a third of a phone's width.
function compactForPhone(figure) {
  const colorBar = figure.right.find((part) => part.type === "ColorBar")
  if (!colorBar) return
  colorBar.setv({ orientation: "horizontal", width: "auto", height: 8, location: "center" })
  for (const axis of [...figure.left, ...figure.below]) axis.axis_label = null
  figure.setv({
    right: [],
    below: [...figure.below, colorBar],
    styles: { ...figure.styles, "min-height": "240px" },
  })
}

// Material's page themes only the session's figures, so this one needs the same styles.
function applyTheme(figure, el) {
  const { color, fontFamily } = getComputedStyle(el)
  const getTextStyles = (...parts) =>
    Object.fromEntries(
      parts.flatMap((part) => [
        [`${part}_text_color`, color],
        [`${part}_text_font`, fontFamily],
        [`${part}_text_font_size`, "0.9em"],
        [`${part}_text_font_style`, "normal"],
      ]),
    )
  const noTicks = { major_tick_line_alpha: 0, minor_tick_line_alpha: 0 }
  const stylesByType = {
    Axis: { ...getTextStyles("axis_label", "major_label"), ...noTicks, axis_line_alpha: 0 },
    ColorBar: {
      ...getTextStyles("title", "major_label"),
      ...noTicks,
      bar_line_alpha: 0,
      background_fill_alpha: 0,
    },
    Legend: { ...getTextStyles("label"), border_line_alpha: 0, background_fill_alpha: 0 },
    Grid: { grid_line_alpha: 0.25 },
    Figure: { background_fill_color: null, border_fill_color: null, outline_line_color: null },
  }
  for (const part of figure.references()) {
    for (const [type, style] of Object.entries(stylesByType))
      if (part.type.endsWith(type)) part.setv(style)
    if (part.grid_line_color) part.grid_line_color = "#8a8f98"
  }
}
