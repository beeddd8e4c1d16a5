// Lays out controls and content, and sizes the cards so that they fill the window.
const MIN_CARD_WIDTH = 420,
  GAP = 10,
  HEADER_HEIGHT = 48 // px
const MIN_PLOT_HEIGHT = { sideBySide: 210, stacked: 260 } // two rows fit a laptop; a phone scrolls
const CARD_TEXT_HEIGHT_EM = 7 // the height of a card without its plot
const TARGET_ASPECT_RATIO = 1.7 // a plot's width divided by its height
const ROW_PENALTY_WEIGHT = 0.3
const PHONE_WIDTH = 500,
  MAX_COLLAPSED_WIDTH = 600 // px
const PHONE_CANVAS_FRACTION = 0.65 // of the window's height

export function render({ model, el }) {
  el.innerHTML = `
    <section class="control-panel" aria-label="Controls">
      <button class="collapse-toggle">Controls</button><div class="controls"></div>
    </section>
    <div class="content"></div>`
  const find = (selector) => el.querySelector(selector)
  find(".controls").append(model.get_child("controls"))
  find(".content").append(model.get_child("content"))

  function setControlsExpanded(expanded) {
    find(".controls").hidden = !expanded
    find(".collapse-toggle").setAttribute("aria-expanded", expanded)
  }
  find(".collapse-toggle").onclick = () => setControlsExpanded(find(".controls").hidden)
  find(".control-panel").hidden = !model.controls.children.length
  setControlsExpanded(innerWidth > MAX_COLLAPSED_WIDTH) // collapsed on a phone

  const scheduleFit = () =>
    requestAnimationFrame(() => fitCardsToWindow(find(".content"), find(".control-panel")))
  const resizeObserver = new ResizeObserver(scheduleFit)
  resizeObserver.observe(find(".content"))
  resizeObserver.observe(find(".content").firstChild)
  addEventListener("resize", scheduleFit)
  model.on("remove", () => {
    resizeObserver.disconnect()
    removeEventListener("resize", scheduleFit)
  })
}

function fitCardsToWindow(content, controlPanel) {
  const cards = queryThroughShadowRoots(content, ".card")
  if (!cards.length) return
  const grid = getHost(getHost(cards[0])).getBoundingClientRect()
  const heightAbove = grid.top - content.firstChild.getBoundingClientRect().top
  const heightBelow = controlPanel.offsetTop > content.offsetTop ? controlPanel.offsetHeight : 0
  const availableHeight = innerHeight - HEADER_HEIGHT - heightAbove - heightBelow - GAP
  const textHeight = CARD_TEXT_HEIGHT_EM * parseFloat(getComputedStyle(content).fontSize)
  const minHeight = MIN_PLOT_HEIGHT[grid.width > 2 * MIN_CARD_WIDTH ? "sideBySide" : "stacked"]

  const candidates = []
  for (let columns = 1; columns === 1 || grid.width / columns > MIN_CARD_WIDTH + GAP; columns++) {
    const width = (grid.width + GAP) / columns - GAP
    const rows = packRows(cards, columns)
    const visibleRows = Math.max(
      1,
      Math.min(rows.length, Math.floor(availableHeight / (minHeight + textHeight + GAP))),
    )
    const height = Math.max(minHeight, availableHeight / visibleRows - textHeight - GAP)
    const emptyFraction = isWide(cards.at(-1)) ? 0 : 1 - rows.at(-1).length / columns
    // Hidden rows, and an incomplete last row.
    const rowPenalty = rows.length - visibleRows + emptyFraction
    const cost =
      Math.abs(Math.log(width / height / TARGET_ASPECT_RATIO)) + ROW_PENALTY_WEIGHT * rowPenalty
    candidates.push({ width, height, rows, cost })
  }
  const { width, height, rows } = candidates.reduce((best, candidate) =>
    candidate.cost < best.cost ? candidate : best,
  )

  // Give the plots the height that rows of texts and tables do not need.
  const textRows = rows.filter((row) => !row.some(mayContainPlot))
  const remainingHeight = textRows.reduce(
    (remaining, row) => remaining - row[0].offsetHeight - GAP,
    availableHeight,
  )
  const heightPerPlot =
    remainingHeight / Math.max(1, rows.length - textRows.length) - textHeight - GAP
  const plotHeight = Math.max(
    minHeight,
    Math.min(heightPerPlot < minHeight ? height : heightPerPlot, width),
  )
  // On a phone the foam is rotated, and keeps its size when the controls expand.
  const canvasHeight =
    grid.width < PHONE_WIDTH
      ? Math.max(plotHeight, PHONE_CANVAS_FRACTION * innerHeight)
      : plotHeight
  const sizes = {
    "--card-width": width - 1,
    "--plot-height": plotHeight,
    "--canvas-height": canvasHeight,
  }
  for (const [name, size] of Object.entries(sizes)) {
    content.style.setProperty(name, `${Math.floor(size)}px`)
  }
}

const getHost = (element) => element.getRootNode().host
const isWide = (card) => getHost(card).style.flexBasis === "100%"
const mayContainPlot = (card) =>
  card.dataset.state === "waiting" || queryThroughShadowRoots(card, "canvas").length > 0

// Returns the outermost elements at or under `element` that match `selector`.
function queryThroughShadowRoots(element, selector) {
  if (element.matches(selector)) return [element]
  return [...(element.shadowRoot ?? element).children].flatMap((child) =>
    queryThroughShadowRoots(child, selector),
  )
}

function packRows(cards, columns) {
  const rows = []
  let freeColumns = 0
  for (const card of cards) {
    const span = isWide(card) ? columns : 1
    if (span > freeColumns) {
      rows.push([])
      freeColumns = columns
    }
    rows.at(-1).push(card)
    freeColumns -= span
  }
  return rows
}
