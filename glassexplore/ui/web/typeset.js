// Sets the text of `element`, rendering the symbols f_ext and t_w with subscripts.
function typeset(element, text) {
  const parts = text.split(/\b(f_ext|t_w)\b/).flatMap((part, index) => {
    if (index % 2 === 0) return part
    const [symbol, subscript] = part.split("_")
    return [symbol, Object.assign(document.createElement("sub"), { textContent: subscript })]
  })
  element.replaceChildren(...parts)
}
