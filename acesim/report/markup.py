"""Tables and text as LaTeX and Markdown. Whatever users typed stays text in both."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from acesim.analysis.as_text import RAISED, with_minus_signs
from acesim.report.widths import GAP, Grid, in_panels, least_widths, longest_line

# What fits LaTeX's article class in small type: characters on a line, and lines on a page.
LINE, PAGE = 72, 40
IN_LATEX = {
    **{own: f"\\{own}" for own in "&%$#_{}"},
    # After the \\ that ends a row, these would be read as its options.
    **{own: f"{{{own}}}" for own in "[]*"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"},
    **{"±": r"$\pm$", "−": "$-$", "×": r"$\times$", "÷": r"$\div$", "√": r"$\surd$", "′": "$'$"},
    **{"≤": r"$\le$", "≥": r"$\ge$", "→": r"$\to$", "∞": r"$\infty$", "ⁿ": "$^n$", "–": "--"},
    **{'"': "''", "“": "``", "”": "''", "\n": " "},
}
LOWERED = {raised: plain for plain, raised in RAISED.items()}


def _character_in_latex(own: str) -> str:
    greek = re.fullmatch(r"GREEK SMALL LETTER (\w+)", unicodedata.name(own, ""))
    if greek and greek[1] != "OMICRON":
        return f"$\\{greek[1].lower().replace('lamda', 'lambda')}$"
    return IN_LATEX.get(own, own if own.isprintable() else " ")


def latex_text(text: str) -> str:
    text = re.sub(r'(^|[\s(])"', r"\1“", text)
    text = "".join(map(_character_in_latex, text))
    powers = f"[{''.join(map(chr, LOWERED))}]+"
    return re.sub(powers, lambda found: f"$^{{{found[0].translate(LOWERED)}}}$", text)


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", text).replace("\n", "<br>")


def _typeset(table: Grid) -> list[list[str]]:
    first = table.text_columns
    return [[*row[:first], *map(with_minus_signs, row[first:])] for row in table.rows]


def markdown(table: Grid) -> str:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(map(markdown_text, cells))} |"

    sides = [":--" if own < table.text_columns else "--:" for own in range(len(table.header))]
    body = "\n".join(map(line, (table.header, sides, *_typeset(table))))
    title = f"**{markdown_text(table.title)}**" * bool(table.title)
    return "\n\n".join(filter(None, (title, body, markdown_text(table.note)))) + "\n"


def latex(table: Grid) -> str:
    """One that is too wide for the page comes as several, and a long one runs over its pages."""
    least = least_widths(table)
    is_long = sum(max(map(_lines_of, row, least)) for row in table.rows) > PAGE
    lines = [rf"% \usepackage{{array,booktabs{',longtable' * is_long}}}"]
    panels = in_panels(table, LINE)
    for number, panel in enumerate(panels):
        caption = rf"\caption{{{latex_text(table.title)}{' (continued)' * bool(number)}}}"
        note = [rf"\par\smallskip{{\footnotesize {latex_text(table.note)}\par}}"]
        note *= bool(table.note) and panel is panels[-1]
        columns, head, body = _tabular(panel)
        lines += [r"\addtocounter{table}{-1}"] * bool(number)
        if is_long:
            lines += [r"{\small", rf"\begin{{longtable}}{{{columns}}}", caption + r"\\"]
            lines += [
                *head,
                r"\endfirsthead",
                *head,
                r"\endhead",
                *body,
                r"\end{longtable}}",
                *note,
            ]
        else:
            lines += [r"\begin{table}[htbp]", r"\centering\small", caption]
            lines += [rf"\begin{{tabular}}{{{columns}}}", *head, *body, r"\end{tabular}"]
            lines += [*note, r"\end{table}"]
    return "\n".join(lines) + "\n"


def _lines_of(cell: str, width: int) -> int:
    return sum(1 + len(line) // width for line in cell.split("\n"))


def _tabular(table: Grid) -> tuple[str, list[str], list[str]]:
    """Its columns, its head and its body."""
    kinds = list(_kinds_of_column(table))

    def line(cells: Sequence[str]) -> str:
        return " & ".join(map(_cell, cells, kinds)) + r" \\"

    head = [r"\toprule", *([line(table.header), r"\midrule"] if any(table.header) else [])]
    return "".join(kinds), head, [*map(line, _typeset(table)), r"\bottomrule"]


def _kinds_of_column(table: Grid) -> Iterator[str]:
    """Where whole lines do not fit, each column has its least width and a share of the rest."""
    least = least_widths(table)
    whole = [
        max(map(longest_line, own)) + GAP for own in zip(table.header, *table.rows, strict=True)
    ]
    spare = max(0, LINE - sum(least)) / max(1, sum(whole) - sum(least))
    for place, (low, high) in enumerate(zip(least, whole, strict=True)):
        is_text = place < table.text_columns
        if spare >= 1:
            yield "l" if is_text else "r"
        else:
            share = (low + spare * (high - low)) / max(LINE, sum(least))
            width = rf"\dimexpr {share:.3f}\linewidth-2\tabcolsep"
            yield rf">{{\ragged{'right' if is_text else 'left'}\arraybackslash}}p{{{width}}}"


def _cell(text: str, kind: str) -> str:
    lines = [latex_text(line) for line in text.split("\n")]
    if len(lines) == 1 or len(kind) > 1:
        return r"\par ".join(lines)
    return rf"\begin{{tabular}}[t]{{@{{}}{kind}@{{}}}}" + r"\\".join(lines) + r"\end{tabular}"
