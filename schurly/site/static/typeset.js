"use strict";
// One formula as HTML. The build runs this in QuickJS, and the browser runs it for long proofs.
//
// KaTeX lets a line break after any operator, even inside brackets. Nesting its pieces in inline
// blocks makes a display break between clauses first, then at relations, then between terms.
var schurlyTypeset = (() => {
  const PIECE = '<span class="katex-base">';
  const CLOSING = "</span>".repeat(3);
  const CLAUSE_END = /(?<!\\)\\(?:q?quad|implies|iff)(?![A-Za-z])|\\text\{ and \}\\;|:\\;/g;
  const ONE_SYMBOL = 200; // the most HTML of a lone 0 or letter, which never gets its own line
  const BREAKS = ['allowbreak">', 'class="mrel[^>]*>[^<]*', 'class="mbin[^>]*>[^<]*'].map(
    (last) => new RegExp(`${last}</span>(?:<span class="mspace[^>]*></span>)*</span>$`),
  );
  const count = (text, part) => text.split(part).length - 1;

  function grouped(pieces, level) {
    if (level === BREAKS.length || pieces.length < 2) return pieces.join("");
    const groups = [[]];
    let depth = 0;
    pieces.forEach((piece, i) => {
      groups.at(-1).push(piece);
      depth += count(piece, 'class="mopen') - count(piece, 'class="mclose');
      const orphan = level > 0 && i === pieces.length - 2 && pieces[i + 1].length < ONE_SYMBOL;
      if (depth <= 0 && !orphan && BREAKS[level].test(piece.slice(-300))) groups.push([]);
    });
    const wrapped = (group) => {
      const inner = grouped(group, level + 1);
      return 1 < group.length && group.length < pieces.length ? `<span class="sy-run">${inner}</span>` : inner;
    };
    return groups.map(wrapped).join("");
  }

  return (latex, displayMode, definitions = "[]") => {
    const options = { macros: { "\\mbox": "\\text" }, strict: false };
    for (const definition of JSON.parse(definitions)) {
      katex.renderToString(definition, { ...options, displayMode: true, globalGroup: true });
    }
    if (!displayMode) return katex.renderToString(latex, options);
    const html = katex.renderToString(latex.replace(CLAUSE_END, "$&\\allowbreak "), { ...options, displayMode });
    if (html.includes("katex-tag") || html.includes("katex-newline")) return html;
    const [head, ...pieces] = html.slice(0, -CLOSING.length).split(PIECE);
    return head + grouped(pieces.map((piece) => PIECE + piece), 0) + CLOSING;
  };
})();
