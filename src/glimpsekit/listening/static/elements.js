// Pages are built from elements and text nodes, never from markup, so text stays text.

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function button(label, onclick, className = "") {
  return element("button", { type: "button", className, onclick }, label);
}

export function paragraphs(text) {
  return text.split(/\n\s*\n/).filter(Boolean).map((part) => element("p", {}, part));
}
