"use strict";
// The scripts are joined in one, with this first. Text reaches the page only as text nodes.

/**
 * @typedef {{address: string, kind: string, text: string}} Mark
 * @typedef {{code: string[], literals?: Object<number, string>, rows?: number[], covered?: boolean, ways?: number[], callee?: string}} Block
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 * @typedef {{from: number, to: number, kind: string, path: string, head: string}} Arrow
 * @typedef {{width: number, height: number, boxes: Box[], arrows?: Arrow[]}} Picture
 * @typedef {{line?: number, text: string}} SourceRow
 * @typedef {{blocks: Block[], entry: number, picture?: Picture, source?: SourceRow[], callers?: {name: string, href: string}[]}} Body
 * @typedef {{id: string, file: number, name: string, address: string, blocks: number, covered: number, imports?: string[], marks?: Mark[], body?: Body}} Func
 * @typedef {{files: string[], targets: string[], functions: Func[]}} Code
 */

/** @param {string} id */
const byId = (id) => document.getElementById(id);

/**
 * @template {Element} E
 * @param {E} node
 * @param {Object<string, string|number>} attributes
 * @param {(Node|string)[]} children
 * @returns {E}
 */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children) node.append(child);
  return node;
}

/** @type {(tag: string, attributes?: Object<string, string|number>, children?: (Node|string)[]) => HTMLElement} */
const html = (tag, attributes = {}, children = []) => fill(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes?: Object<string, string|number>, children?: (Node|string)[]) => SVGElement} */
const svg = (tag, attributes = {}, children = []) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {number} n */
const count = (n) => n.toLocaleString("en");

/** @param {Func} f */
const percent = (f) => `${Math.floor((100 * f.covered) / f.blocks)}%`;

/** @param {HTMLElement} button */
async function copyCommand(button) {
  const command = button.previousElementSibling;
  getSelection().selectAllChildren(command);
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Press Ctrl+C";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

function switchTheme() {
  const root = document.documentElement;
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
}

addEventListener("DOMContentLoaded", () => {
  byId("theme").addEventListener("click", switchTheme);
  for (const button of document.querySelectorAll(".copy")) button.addEventListener("click", () => copyCommand(button));
  if (byId("data")) {
    /** @type {Code} */
    const code = JSON.parse(byId("data").textContent);
    new FunctionTable(code).sortBy("covered");
    new Viewer(code).route();
  }
});
